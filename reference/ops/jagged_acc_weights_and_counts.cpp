#include "reference/ops/shared/offsets.hpp"
#include "reference/ops/shared/rows.hpp"
#include "reference/tensors/streamed_sums.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "jagged_acc_weights_and_counts",
          .summary = "Adds up and counts the weights of each distinct index.",
          .inputs = {{"weights", "[N]", kWideFloats, "the terms"},
                     {"reverse_indices", "[N]", kIndexTypes, "each weight's row"},
                     Operand{"num_unique_indices", "[] | [1]", kIndexTypes,
                             "U; by default the largest index plus 1"}
                         .optional()
                         .given_inline()},
          .outputs = {{"output", "[U, 2]", DType::f32, "sums and counts"}},
          .attributes = {accumulate_attribute()}};
}

/// A list this long is streamed and not sorted, if its rows are few enough to keep a sum for each.
constexpr Index kShortestStreamed = Index{1} << 24;
constexpr Index kMostStreamedRows = Index{1} << 19;

/// Right counts say nothing of the weights beside them.
Parts by_column() {
  return {"column", [](Index i) { return i % 2; }};
}

Answer by_sorting(const Tensor& weights, const Tensor& indices, Index rows) {
  const Tensor pairs(DType::f32, {indices.size(), 2}, [=](Index i) {
    return encode(DType::f32, i % 2 == 0 ? weights.value(i / 2) : 1);
  });
  Addends addends = scatter_rows(pairs, indices);
  addends.parts = by_column();
  addends.neighbours = nullptr;  // a row lies in two parts
  return summed_answer("output", DType::f32, {rows, 2}, addends);
}

struct Row {
  double weight = 0;
  double count = 0;

  void add(double one_weight) { merge({one_weight, 1}); }
  void merge(const Row& other) {
    weight += other.weight;
    count += other.count;
  }
};

Answer by_streaming(const Tensor& weights, const Tensor& indices, Index rows) {
  const auto sums = std::make_shared<StreamedSums<Row>>(weights, indices, rows);
  const Tensor output(DType::f32, {rows, 2}, [=](Index i) {
    const Row& row = sums->of(i / 2);
    return encode(DType::f32, i % 2 == 0 ? row.weight : row.count);
  });
  return {"output", output, WeightsAndCounts{weights, indices, rows, by_column()}};
}

Index rows_reached(const Tensor& indices) {
  Index last = -1;
  for (Index i = 0; i < indices.size(); ++i) last = std::max(last, indices.integer(i));
  return std::min(last, kMostElements) + 1;
}

/// Row u holds the sum of the weights whose reverse index is u, and how many there are.
Answers reference(const Call& call) {
  const Tensor& weights = call.input("weights");
  const Tensor& indices = call.input("reverse_indices");
  const std::optional<Index> given = optional_size(call, "num_unique_indices");
  const Index rows = given ? *given : rows_reached(indices);
  require_indices(indices, "reverse_indices", rows);
  const bool streams = indices.size() >= kShortestStreamed && rows <= kMostStreamedRows;
  return {(streams ? by_streaming : by_sorting)(weights, indices, rows)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
