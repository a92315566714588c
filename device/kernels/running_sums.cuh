// Starts the sums that an op's atomics add to, and rounds them if they are wider than the output.
#pragma once

#include "device/interface/running_sums.hpp"
#include "device/kernels/row_members.cuh"

namespace kcts::kernels::running_sums {

struct Place {
  int64_t batch;
  int64_t row;
  int64_t col;
};

/// Shares the elements of `view` out among the threads, a tile to a block at a time.
template <class Visit>
static __device__ __forceinline__ void for_each_place(const View& view, Visit visit) {
  const int64_t size = size_of(view);
  for (int64_t tile = blockIdx.x; tile * kTile < size; tile += gridDim.x) {
    for (int64_t i = tile * kTile + threadIdx.x; i < least((tile + 1) * kTile, size); i += kBlock) {
      const int64_t line = i / view.cols;
      visit(Place{line / view.rows, line % view.rows, i % view.cols});
    }
  }
}

/// The whole row that holds `place`.
KCTS_INLINE View line_at(const View& view, const Place& place) {
  return rows_of(batch_of(view, place.batch), place.row, 1);
}

KCTS_KERNEL void sums_start_kernel(const Sums sums) {
  for_each_place(sums.out, [&](const Place& at) {
    uint32_t bits = sums.start.bytes == 0 ? 0 : load_bits(line_at(sums.start, at), 0, at.col);
    if (sums.running.type != sums.out.type) bits = bits_of(to_float(sums.out.type, bits));
    store_bits(line_at(sums.running, at), 0, at.col, bits);
  });
}
KCTS_EXPORT(sums_start_kernel);

KCTS_KERNEL void sums_round_kernel(const Sums sums) {
  for_each_place(sums.out, [&](const Place& at) {
    const uint32_t start =
        sums.start.bytes == 0 ? 0 : load_bits(line_at(sums.start, at), 0, at.col);
    const float sum = load(line_at(sums.running, at), 0, at.col);
    // An element that nothing was added to keeps its bits, and rounding would not keep a NaN's.
    const bool was_nan = isnan(to_float(sums.out.type, start));
    store_bits(line_at(sums.out, at), 0, at.col, was_nan ? start : from_float(sums.out.type, sum));
  });
}
KCTS_EXPORT(sums_round_kernel);

}  // namespace kcts::kernels::running_sums
