// The general kernel of index_add and scatter_add: an atomic add for each index.
#pragma once

#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::add_along {

using running_sums::for_each_place;
using running_sums::Place;

enum class Axis : uint8_t { batches, rows, cols };

struct Args {
  View dst;
  View index;  // of the shape of the part of `src` that is added
  View src;
  View sums;
  Axis axis;
};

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

#ifdef KCTS_EMULATED
/// Starts `out` at `dst`, and has `add(args)` launch the additions.
template <class Add>
static void run(Host& host, Add add) {
  const int rank = host.rank("dst");
  if (rank > 3) return host.unsupported("the rank is above 3");
  const View dst = host.view("dst");
  const auto sums = running_sums::begin_sums(host, host.view("out"), dst);
  add(Args{dst, host.view("index"), host.view("src"), sums.running,
           static_cast<Axis>(3 - rank + host.integer("dim"))});
  finish_sums(host, sums);
}

static inline void add_elements(Host& host, const Args& args) {
  KCTS_LAUNCH(host, add_along_kernel, args, running_sums::tiles_of(host, args.index), {kBlock});
}
#endif

}  // namespace kcts::kernels::add_along
