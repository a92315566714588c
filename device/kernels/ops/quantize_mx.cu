#include "device/interface/ops/quantize_mx.hpp"
#include "device/kernels/mx.cuh"

namespace kcts::kernels::quantize_mx {

/// An f32 pattern whose exponent field is the scale. Its mantissa means nothing.
static __device__ __forceinline__ uint32_t scale_pattern(const Args& args, uint32_t amax_bits) {
  if (amax_bits >= kInfinityBits) return amax_bits == kInfinityBits ? kInfinityBits - 1 : amax_bits;
  if (args.ceil) {
    const uint32_t ratio = bits_of(__fmul_rn(float_of(amax_bits), __fdiv_rn(1, args.largest)));
    return ratio <= bits_of(from_e8m0(0)) ? 0 : ratio + 0x7FFFFF;
  }
  const uint32_t largest_exponent = (bits_of(args.largest) & kInfinityBits) - bits_of(1);
  amax_bits += args.half_step;
  return amax_bits < largest_exponent ? 0 : amax_bits - largest_exponent;
}

static __device__ __forceinline__ void store_elements(const View& q, int64_t row, int64_t first,
                                                      const MxOctet& x, uint32_t scale) {
  if (q.type != Type::e2m1x2) {
    store_octet(q, row, first,
                [&](int i) { return from_float(q.type, x.scaled(i, scale), Clamp::all); });
    return;
  }
  const auto nibble = [&](int i) { return to_e2m1(x.scaled(i, scale)); };
  for (int i = 0; i < kOctet && (first + i) / 2 < q.cols; i += 2) {
    store_bits(q, row, (first + i) / 2, nibble(i) | nibble(i + 1) << 4);
  }
}

static __device__ __forceinline__ void store_scales(const View& scale, int64_t row, int64_t first,
                                                    uint32_t word) {
  char* at = address_of(scale, row, first);
  if (scale.col_stride == 1 && first + kWordScales <= scale.cols && is_aligned(at, kWordScales)) {
    *reinterpret_cast<uint32_t*>(at) = word;
    return;
  }
  for (int i = 0; i < kWordScales && first + i < scale.cols; ++i)
    store_bits(scale, row, first + i, word >> 8 * i);
}

/// A group of lanes takes four blocks, and packs their scales into one word.
KCTS_KERNEL void quantize_mx_kernel(const Args args) {
  const int64_t lane = threadIdx.x % kGroupLanes;
  const LaneMask group = octet_lanes(kGroupLanes);
  const int64_t across = ceil_div(args.scale.cols, kWordScales);
  for (int64_t i = first_thread() / kGroupLanes; i < args.x.rows * across;
       i += all_threads() / kGroupLanes) {
    const int64_t row = i / across;
    const int64_t first = (i % across * kGroupLanes + lane) * kOctet;
    const MxOctet x = load_mx_octet(args.x, row, first, group, args.drops_nan);
    const uint32_t pattern = scale_pattern(args, x.amax_bits);
    store_elements(args.q, row, first, x, pattern >> 23);
    const int64_t shift = lane / kMxLanes * 8;
    uint32_t word = pattern >> 23 << shift;
    for (int offset = kMxLanes; offset < kGroupLanes; offset *= 2)
      word |= __shfl_xor_sync(group, word, offset);
    if (lane == 0) store_scales(args.scale, row, i % across * kWordScales, word);
  }
}
KCTS_EXPORT(quantize_mx_kernel);

}  // namespace kcts::kernels::quantize_mx
