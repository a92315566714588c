// The general kernel of index_add and scatter_add: an atomic add for each index.
#pragma once

#include "device/interface/add_along.hpp"
#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::add_along {

using running_sums::for_each_place;
using running_sums::Place;

/// Where the element of `src` at `from` is added.
static __device__ __forceinline__ Place target_of(const Args& args, const Place& from) {
  const int64_t index = load_index(line_at(args.index, from), from.col);
  return {args.axis == Axis::batches ? index : from.batch,
          args.axis == Axis::rows ? index : from.row, args.axis == Axis::cols ? index : from.col};
}

/// A packed add gives the element's partner -0, which would rewrite a NaN that is not addressed.
static __device__ __forceinline__ bool has_nan_partner(const View& dst, const View& sums,
                                                       int64_t col) {
  const int64_t partner =
      is_aligned(address_of(sums, 0, col), sizeof(uint32_t)) ? col + 1 : col - 1;
  return partner >= 0 && partner < dst.cols && isnan(load(dst, 0, partner));
}

KCTS_KERNEL void add_along_kernel(const Args args) {
  for_each_place(args.index, [&](const Place& from) {
    const Place to = target_of(args, from);
    const View sums = line_at(args.sums, to);
    const bool alone = sums.bytes == 2 && has_nan_partner(line_at(args.dst, to), sums, to.col);
    atomic_add_to(alone ? cols_of(sums, to.col, 1) : sums, alone ? 0 : to.col,
                  load(line_at(args.src, from), 0, from.col));
  });
}
KCTS_EXPORT(add_along_kernel);

}  // namespace kcts::kernels::add_along
