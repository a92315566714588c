#include "reference/ops/shared/features.hpp"
#include "reference/ops/shared/rows.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "embedding_bag_backward",
          .summary = "The gradient of embedding_bag.",
          .inputs = Tables::inputs_with(
              Operand{"grad_output", "[B, D]", kWideFloats, "of the forward's output"}
                  .sized_by_reference()),
          .outputs = {{"grad_dev_weights", "[E]", "grad_output", "laid out as the weights"}},
          .attributes = {accumulate_attribute()}};
}

/// The gradient of the table that features [first, owner] share: each of their indices adds its
/// bag's part of `grad` to the row that it names.
Addends table_gradient(const std::shared_ptr<const Tables>& tables, const Tensor& grad, Index first,
                       Index owner) {
  const Features& features = tables->features;
  const Index start = features.first(first);
  const Index count = features.first(owner + 1) - start;
  const Index width = tables->columns.length(owner);
  const Tensor indices(DType::i64, {count}, [=](Index i) -> Bits {
    return tables->features.indices().integer(start + i);
  });
  const Tensor spread(grad.dtype(), {count, width}, [=, batch = features.batch()](Index i) {
    const Index bag = tables->features.bags().place_of(start + i / width).segment;
    return grad.bits(bag % batch * grad.dim(1) + tables->columns.first(bag / batch) + i % width);
  });
  return scatter_rows(spread, indices);
}

/// The output is laid out as the weights are, up to the last table's end. Gaps are 0.
Answers reference(const Call& call) {
  const auto tables = std::make_shared<const Tables>(call, kMostElements);
  const Features& features = tables->features;
  const Tensor& grad = call.input("grad_output");
  require_shape(grad, "grad_output", {features.batch(), tables->columns.total()});
  // Past a table's end no index names the row, so a gap's sums are empty.
  std::vector<Index> starts;
  std::vector<Index> first_rows;
  const auto parts = std::make_shared<std::vector<Addends>>();
  for (Index t = 0; t < features.count(); t = features.owner(t) + 1) {
    if (tables->columns.length(t) == 0) continue;
    starts.push_back(tables->starts[t]);
    first_rows.push_back(features.base(t));
    parts->push_back(table_gradient(tables, grad, t, features.owner(t)));
  }
  const auto row_of = [=](Index i) {
    const Index table = segment_of(starts, i);
    const Index row = table < 0 ? Parts::kRest : parts->at(table).parts.of(i - starts[table]);
    return row == Parts::kRest ? row : first_rows[table] + row;
  };
  const auto terms_of = [=](Index i) {
    const Index table = segment_of(starts, i);
    return table < 0 ? std::vector<double>() : parts->at(table).terms(i - starts[table]);
  };
  const Addends addends = {.terms = terms_of, .parts = {"row", row_of}};
  return {summed_answer("grad_dev_weights", grad.dtype(), {tables->end}, addends)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
