#include <future>
#include <mutex>

#include "reference/ops/shared/offsets.hpp"
#include "reference/ops/shared/rows.hpp"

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

/// The sums of weights for a list too long to sort. They are made on first use, in one pass.
class StreamedSums {
 public:
  static constexpr Index kLeastLength = Index{1} << 24;
  static constexpr Index kMostRows = Index{1} << 19;

  StreamedSums(Tensor weights, Tensor indices, Index rows)
      : weights_(std::move(weights)), indices_(std::move(indices)), rows_(rows) {}

  const Sum& of(Index row) {
    std::call_once(once_, [this] {
      // The caller may be one of OpenMP's threads, which cannot start more of those.
      std::vector<std::future<std::vector<Sum>>> pieces(kPieces);
      for (Index i = 0; i < kPieces; ++i)
        pieces[i] = std::async(std::launch::async, &StreamedSums::piece, this, i);
      sums_.resize(rows_);
      for (auto& future : pieces) {
        const std::vector<Sum> part = future.get();
        for (Index i = 0; i < rows_; ++i) sums_[i].merge(part[i]);
      }
    });
    return sums_[row];
  }

 private:
  static constexpr Index kPieces = 16;  // fixed, so that the result does not depend on the machine

  [[nodiscard]] std::vector<Sum> piece(Index number) const {
    std::vector<Sum> sums(rows_);
    const Index end = indices_.size() * (number + 1) / kPieces;
    for (Index i = indices_.size() * number / kPieces; i < end; ++i) {
      const double weight = weights_.value(i);
      sums[indices_.integer(i)].add({weight, std::fabs(weight)});
    }
    return sums;
  }

  Tensor weights_;
  Tensor indices_;
  Index rows_;
  std::once_flag once_;
  std::vector<Sum> sums_;
};

Summation summation_of(const Tensor& weights, const Tensor& indices, Index rows) {
  if (indices.size() < StreamedSums::kLeastLength || rows > StreamedSums::kMostRows) {
    const Tensor pairs(DType::f32, {indices.size(), 2}, [=](Index i) {
      return encode(DType::f32, i % 2 == 0 ? weights.value(i / 2) : 1);
    });
    return scatter_rows(pairs, indices, rows);
  }
  const auto sums = std::make_shared<StreamedSums>(weights, indices, rows);
  return {.operands = DType::f32, .sum = [=](Index i) -> Sum {
            const Sum& sum = sums->of(i / 2);
            if (i % 2 == 0) return sum;
            const auto count = static_cast<double>(sum.length);
            return {.total = count,
                    .magnitude = count,
                    .quantum = 1,
                    .length = sum.length,
                    .nonzero = sum.length};
          }};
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
  Summation summation = summation_of(weights, indices, rows);
  // Right counts say nothing of the weights beside them.
  summation.parts = {"column", [](Index i) { return i % 2; }};
  summation.neighbours = nullptr;
  return {summed_answer("output", DType::f32, {rows, 2}, summation)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
