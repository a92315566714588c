#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// An f32 tensor that computes each element on first use and remembers it.
/// For results that many other elements depend on, such as a block's scale.
template <class Compute>
Tensor memoized_f32(const Shape& shape, const Compute& compute) {
  constexpr int kCellBits = 25;  // elements that share these low bits take turns in one cell
  const Index count = std::clamp<Index>(element_count(shape), 1, Index{1} << kCellBits);
  // calloc leaves untouched pages unbacked, so a sampled run pays only for what it reads.
  const std::shared_ptr<uint64_t> cells(
      static_cast<uint64_t*>(std::calloc(count, sizeof(uint64_t))), std::free);
  if (!cells) throw std::bad_alloc();
  return {DType::f32, shape, [cells, compute](Index i) -> Bits {
            const std::atomic_ref<uint64_t> cell(cells.get()[i & ((1 << kCellBits) - 1)]);
            const uint64_t owner = (i >> kCellBits) + 1;
            uint64_t known = cell.load(std::memory_order_relaxed);
            if (known >> 32 != owner) {
              known = owner << 32 | std::bit_cast<uint32_t>(static_cast<float>(compute(i)));
              cell.store(known, std::memory_order_relaxed);
            }
            return static_cast<uint32_t>(known);
          }};
}

/// `compute`, a function of [0, keys) that gives a plain struct, with its recent results kept.
/// For results too large to keep all: keys that are 2^20 apart take turns in one cell.
template <class Compute>
auto memoized(Index keys, const Compute& compute) {
  using Value = decltype(compute(keys));
  struct Cell {
    int busy;
    Index key_plus_one;
    Value value;
  };
  const Index count = std::clamp<Index>(keys, 1, 1 << 20);
  const std::shared_ptr<Cell> cells(static_cast<Cell*>(std::calloc(count, sizeof(Cell))),
                                    std::free);
  if (!cells) throw std::bad_alloc();
  return [cells, count, compute](Index key) {
    Cell& cell = cells.get()[key % count];
    const std::atomic_ref<int> busy(cell.busy);
    while (busy.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
    // Also if `compute` throws, or the other threads would wait for ever.
    const auto release = [&](Cell*) { busy.store(0, std::memory_order_release); };
    const std::unique_ptr<Cell, decltype(release)> held(&cell, release);
    if (cell.key_plus_one != key + 1) {
      cell.value = compute(key);
      cell.key_plus_one = key + 1;
    }
    return cell.value;
  };
}

}  // namespace kcts
