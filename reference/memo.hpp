#pragma once

#include <atomic>
#include <cstdlib>

#include "reference/tensor.hpp"

namespace kcts {

/// An f32 tensor that computes each element on first use and remembers it.
/// For results that many other elements depend on, such as a block's scale.
template <class Compute>
Tensor memoized_f32(const Shape& shape, Compute compute) {
  // calloc leaves untouched pages unbacked, so a sampled run pays only for what it reads.
  const std::shared_ptr<uint32_t> cells(
      static_cast<uint32_t*>(std::calloc(element_count(shape) + 1, sizeof(uint32_t))), std::free);
  if (!cells) throw std::bad_alloc();
  return {DType::f32, shape, [cells, compute](Index i) -> Bits {
            // Stored inverted: zero then means "unknown", and only one NaN is never remembered.
            const std::atomic_ref<uint32_t> cell(cells.get()[i]);
            uint32_t inverted = cell.load(std::memory_order_relaxed);
            if (inverted == 0) {
              inverted = ~std::bit_cast<uint32_t>(static_cast<float>(compute(i)));
              cell.store(inverted, std::memory_order_relaxed);
            }
            return ~inverted;
          }};
}

}  // namespace kcts
