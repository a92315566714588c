// The tensor that an op's atomics add to: the output itself, or under accumulate=f32 a wider copy
// that is rounded at the end.
#pragma once

#include "device/kernels/row_members.cuh"

namespace kcts::kernels::running_sums {

constexpr int kTile = 8 * kBlock;

struct Place {
  int64_t batch;
  int64_t row;
  int64_t col;
};

KCTS_INLINE int64_t size_of(const View& view) { return view.batches * view.rows * view.cols; }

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

struct Sums {
  View start;  // absent for zeros
  View running;
  View out;
};

KCTS_KERNEL void sums_start_kernel(const Sums sums) {
  for_each_place(sums.out, [&](const Place& at) {
    uint32_t bits = sums.start.bytes == 0 ? 0 : load_bits(line_at(sums.start, at), 0, at.col);
    if (sums.running.type != sums.out.type) bits = bits_of(to_float(sums.out.type, bits));
    store_bits(line_at(sums.running, at), 0, at.col, bits);
  });
}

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

#ifdef KCTS_EMULATED
static inline Extent tiles_of(const Host& host, const View& view) {
  return host.capped({ceil_div(size_of(view), kTile)}, kBlock);
}

static inline void reset(Host& host, const Sums& sums) {
  KCTS_LAUNCH(host, sums_start_kernel, sums, tiles_of(host, sums.out), {kBlock});
}

/// Sums that begin at `start`, or at zero.
static inline Sums begin_sums(Host& host, const View& out, const View& start = {}) {
  Sums sums = {start, out, out};
  if (host.is("accumulate", "f32") && out.type != Type::f32) {
    sums.running = host.scratch(Type::f32, out.batches * out.rows, out.cols);
    sums.running.batches = out.batches;
    sums.running.rows = out.rows;
    sums.running.batch_stride = out.rows * out.cols;
  }
  reset(host, sums);
  return sums;
}

static inline void finish_sums(Host& host, const Sums& sums) {
  if (sums.running.type == sums.out.type) return;
  KCTS_LAUNCH(host, sums_round_kernel, sums, tiles_of(host, sums.out), {kBlock});
}
#endif

}  // namespace kcts::kernels::running_sums
