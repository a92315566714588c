#pragma once

#include "reference/op.hpp"

namespace kcts {

/// The greatest rank of a tensor whose rows are gathered or scattered.
inline constexpr size_t kMostRowRank = 8;

/// `accumulate=storage|f32`, of the ops that add rows.
inline Attribute accumulate_attribute() {
  return Attribute::choice("accumulate", {"storage", "f32"});
}

/// Row i of the result is row indices[i] of `source`.
Tensor gather_rows(const Tensor& source, const Tensor& indices);

/// Row r of the result, of `rows`, sums every row i of `source` for which indices[i] is r.
Summation scatter_rows(const Tensor& source, const Tensor& indices, Index rows);

}  // namespace kcts
