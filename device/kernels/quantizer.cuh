// Quantizes a matrix whose elements a kernel loads or computes, a group at a time.
#pragma once

#include "device/interface/quantizer.hpp"
#include "device/kernels/scale.cuh"

namespace kcts::kernels {

static __device__ inline void store_scale(const Quantizer& z, int64_t down, int64_t across,
                                          float scale_inv) {
  if (z.scale_inv.type == Type::f32) return store(z.scale_inv, down, across, scale_inv);
  const int64_t bytes = z.scale_inv.bytes;
  char* word = address_of(z.scale_inv, down, across / bytes);
  word[across % bytes] = static_cast<char>(bits_of(scale_inv) >> 23);
  for (int64_t spare = across % bytes + 1; across + 1 == z.across && spare < bytes; ++spare)
    word[spare] = 0;
}

/// `thread` is one of the `threads` that share the group, and `join` gives them their maximum.
/// They call `row_of(row)` together, for a function from a column to its element.
template <class Join, class Rows>
static __device__ __forceinline__ void quantize_group(const Quantizer& z, int64_t down,
                                                      int64_t across, int64_t thread,
                                                      int64_t threads, Join join, Rows row_of) {
  const int64_t bottom = least((down + 1) * z.height, z.q.rows);
  const int64_t right = least((across + 1) * z.width, z.q.cols);
  const auto for_each = [&](auto visit) {
    for (int64_t row = down * z.height; row < bottom; ++row) {
      const auto element = row_of(row);
      for (int64_t col = across * z.width + thread; col < right; col += threads)
        visit(row, col, element(col));
    }
  };
  float scale = 0;
  if (z.given.bytes != 0) {
    scale = converted(load(z.given, 0, 0), z.recipe);
  } else {
    Amax amax;
    for_each([&](int64_t, int64_t, float value) { amax.add(value); });
    scale = amax.scale(z.recipe, join);
    if (thread == 0) store_scale(z, down, across, converted(scale, z.recipe));
  }
  for_each([&](int64_t row, int64_t col, float value) {
    store(z.q, row, col, scaled(value, scale, z.recipe), Clamp::all);
  });
}

/// A wave holds several strips, which leave their loops at different times.
template <class Rows>
static __device__ __forceinline__ void quantize_strip(const Quantizer& z, int64_t row,
                                                      int64_t across, Rows row_of) {
  const int lane = static_cast<int>(threadIdx.x % kStripLanes);
  const LaneMask lanes = lane_range(static_cast<int>(threadIdx.x % warpSize) - lane, kStripLanes);
  quantize_group(
      z, row, across, lane, kStripLanes,
      [&](float value) { return lanes_max(value, lanes, kStripLanes); }, row_of);
}

template <class Rows>
static __device__ __forceinline__ void quantize_box(const Quantizer& z, int64_t down,
                                                    int64_t across, Rows row_of) {
  quantize_group(
      z, down, across, threadIdx.x, blockDim.x, [](float value) { return block_max(value); },
      row_of);
}

template <class Rows>
static __device__ __forceinline__ void quantize_groups(const Quantizer& z, Rows row_of) {
  const int64_t first = z.in_strips ? first_thread() / kStripLanes : blockIdx.x;
  const int64_t step = z.in_strips ? all_threads() / kStripLanes : gridDim.x;
  for (int64_t group = first; group < z.down * z.across; group += step) {
    const int64_t down = group / z.across;
    z.in_strips ? quantize_strip(z, down, group % z.across, row_of)
                : quantize_box(z, down, group % z.across, row_of);
  }
}

}  // namespace kcts::kernels
