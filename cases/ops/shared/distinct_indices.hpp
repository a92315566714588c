#pragma once

#include <numeric>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// `count` of the indices below `limit`, none twice. The last one comes first, and then 0. The rest
/// follow in order, or else from all over.
inline Tensor distinct_indices(DType dtype, Index count, Index limit, bool is_scattered) {
  const Index others = limit - 1;
  Index stride = is_scattered ? others * 5 / 8 : 1;
  while (others > 0 && std::gcd(stride, others) != 1) ++stride;
  return {dtype, {count}, [=](Index i) -> Bits {
            return i == 0 ? others : static_cast<__int128_t>(i - 1) * stride % others;
          }};
}

}  // namespace kcts
