#include "device/interface/ops/quantize_rowwise.hpp"
#include "device/kernels/octets.cuh"
#include "device/kernels/scale.cuh"

namespace kcts::kernels::quantize_rowwise {

/// One of `threads` that share a row. `join` gives them all the largest of their maxima.
template <class Join>
static __device__ __forceinline__ void quantize_row(const Args& args, int64_t row, int64_t thread,
                                                    int64_t threads, Join join) {
  Amax amax;
  for (int64_t first = thread * kOctet; first < args.x.cols; first += threads * kOctet) {
    const Octet x = load_octet(args.x, row, first);
    for (const uint32_t bits : x.bits) amax.add(to_float(args.x.type, bits));
  }
  const float scale = amax.scale(args.recipe, join);
  if (thread == 0) store(args.scale_inv, 0, row, converted(scale, args.recipe));
  for (int64_t first = thread * kOctet; first < args.x.cols; first += threads * kOctet) {
    const Octet x = load_octet(args.x, row, first);
    store_octet(args.q, row, first, [&](int i) {
      const float value = to_float(args.x.type, x.bits[i]);
      return from_float(args.q.type, scaled(value, scale, args.recipe), Clamp::all);
    });
  }
}

/// A group of lanes takes each row, so a wave holds several.
KCTS_KERNEL void quantize_rowwise_short_kernel(const Args args) {
  for (int64_t row = first_thread() / kGroupLanes; row < args.x.rows;
       row += all_threads() / kGroupLanes) {
    quantize_row(args, row, threadIdx.x % kGroupLanes, kGroupLanes,
                 [](float amax) { return lanes_max(amax, octet_lanes(kGroupLanes), kGroupLanes); });
  }
}
KCTS_EXPORT(quantize_rowwise_short_kernel);

KCTS_KERNEL void quantize_rowwise_long_kernel(const Args args) {
  for (int64_t row = blockIdx.x; row < args.x.rows; row += gridDim.x) {
    quantize_row(args, row, threadIdx.x, blockDim.x, [](float amax) { return block_max(amax); });
  }
}
KCTS_EXPORT(quantize_rowwise_long_kernel);

}  // namespace kcts::kernels::quantize_rowwise
