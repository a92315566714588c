#pragma once

#include <future>
#include <mutex>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// For each row, the sum of the weights whose index names it, in a list too long to sort. All are
/// made on first use, in one pass. A `Total` can add(weight), and merge(another).
template <class Total>
class StreamedSums {
 public:
  StreamedSums(Tensor weights, Tensor indices, Index rows)
      : weights_(std::move(weights)), indices_(std::move(indices)), rows_(rows) {}

  const Total& of(Index row) {
    std::call_once(once_, [this] {
      // The caller may be one of OpenMP's threads, which cannot start more of those.
      std::vector<std::future<std::vector<Total>>> pieces(kPieces);
      for (Index i = 0; i < kPieces; ++i)
        pieces[i] = std::async(std::launch::async, &StreamedSums::piece, this, i);
      totals_.resize(rows_);
      for (auto& future : pieces) {
        const std::vector<Total> part = future.get();
        for (Index i = 0; i < rows_; ++i) totals_[i].merge(part[i]);
      }
    });
    return totals_[row];
  }

 private:
  static constexpr Index kPieces = 16;  // fixed, so that the result does not depend on the machine

  [[nodiscard]] std::vector<Total> piece(Index number) const {
    std::vector<Total> totals(rows_);
    const Index end = indices_.size() * (number + 1) / kPieces;
    for (Index i = indices_.size() * number / kPieces; i < end; ++i) {
      totals[indices_.integer(i)].add(weights_.value(i));
    }
    return totals;
  }

  Tensor weights_;
  Tensor indices_;
  Index rows_;
  std::once_flag once_;
  std::vector<Total> totals_;
};

}  // namespace kcts
