#include "device/interface/ops/quantize_rowwise.hpp"
#include "device/kernels/octets.cuh"

namespace kcts::kernels::quantize_rowwise {

static __device__ inline float row_scale(const Args& args, float amax) {
  if (args.multiplies) amax = fmaxf(amax, 1e-12F);
  if (args.cap > 0) amax = fminf(amax, args.cap);
  if (args.multiplies) return __fdiv_rn(args.largest, amax);
  return fmaxf(__fdiv_rn(amax, args.largest), __fdiv_rn(1, 512 * args.largest));
}

/// One of `threads` that share a row. `join` gives them all the largest of their maxima.
template <class Join>
static __device__ __forceinline__ void quantize_row(const Args& args, int64_t row, int64_t thread,
                                                    int64_t threads, Join join) {
  float amax = 0;
  for (int64_t first = thread * kOctet; first < args.x.cols; first += threads * kOctet) {
    const Octet x = load_octet(args.x, row, first);
    for (const uint32_t bits : x.bits) amax = fmaxf(amax, fabsf(to_float(args.x.type, bits)));
  }
  const float scale = row_scale(args, join(amax));
  if (thread == 0) store(args.scale_inv, 0, row, args.multiplies ? __fdiv_rn(1, scale) : scale);
  for (int64_t first = thread * kOctet; first < args.x.cols; first += threads * kOctet) {
    const Octet x = load_octet(args.x, row, first);
    store_octet(args.q, row, first, [&](int i) {
      const float value = to_float(args.x.type, x.bits[i]);
      return from_float(args.q.type,
                        args.multiplies ? __fmul_rn(value, scale) : __fdiv_rn(value, scale),
                        Clamp::all);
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
