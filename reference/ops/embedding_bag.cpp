#include "reference/ops/shared/features.hpp"
#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "embedding_bag",
          .summary = "Adds up the table rows in each bag of each feature.",
          .inputs = Tables::inputs_with(
              {"dev_weights", "[E] | [R, W]", kWideFloats, "row-major tables, in order"}),
          .outputs = {{"output", "[B, D]", "dev_weights", "the features' sums, side by side"}},
          .attributes = {accumulate_attribute()}};
}

/// Row b of the output holds, for one feature after another, the sum of the rows in its bag b.
Answers reference(const Call& call) {
  const Tensor& weights = call.input("dev_weights");
  const Tables tables(call, weights.size());
  const Index batch = tables.features.batch();
  const Shape shape = {batch, tables.columns.total()};
  const auto for_each_weight = [=](Index i, auto visit) {
    const auto [feature, col] = tables.columns.place_of(i % shape[1]);
    const Index width = tables.columns.length(feature);
    const Index bag = feature * batch + i / shape[1];
    const Offsets& bags = tables.features.bags();
    for (Index at = bags.first(bag), end = bags.first(bag + 1); at < end; ++at) {
      const Index row = tables.features.indices().integer(at);
      visit(weights.value(tables.starts[feature] + row * width + col));
    }
  };
  Addends addends = addends_from(for_each_weight);
  addends.parts.noun = "bag";
  addends.parts.of = [=](Index i) {
    const Index feature = tables.columns.place_of(i % shape[1]).segment;
    return Parts::row_or_rest(feature * batch + i / shape[1], tables.columns.length(feature));
  };
  return {summed_answer("output", weights.dtype(), shape, addends)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
