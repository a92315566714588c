#include "device/interface/nvfp4.hpp"
#include "device/kernels/mx.cuh"

namespace kcts::kernels::nvfp4 {

struct BlockScale {
  uint32_t code;
  float multiplier;
};

static __device__ inline BlockScale block_scale(const Args& args, float amax) {
  constexpr float kSixth = 1.0F / 6;
  const float given = args.global.bytes != 0 ? load(args.global, 0, 0) : 1;
  const float factor = args.is_inverse ? __fdiv_rn(1, given) : given;
  const float inverse = args.is_inverse ? given : __fdiv_rn(1, given);
  const float unrounded = __fdiv_rn(amax, 6);
  float ratio =
      __fmul_rn(factor, args.preset == Preset::aiter ? unrounded : __fmul_rn(amax, kSixth));
  if (args.preset == Preset::torchao) ratio = fmaxf(__fdiv_rn(unrounded, inverse), 1.0F / 64);
  if (args.preset == Preset::transformer_engine) ratio = __fmul_rn(amax, __fmul_rn(factor, kSixth));
  const uint32_t code = from_float(Type::e4m3fn, ratio, Clamp::all);
  const float scale = widen(code, minifloat::e4m3fn());
  if (scale == 0) return {code, 0};
  if (args.preset == Preset::torchao) return {code, __fdiv_rn(__fdiv_rn(1, inverse), scale)};
  return {code, __fdiv_rn(1, args.preset == Preset::aiter ? unrounded : __fmul_rn(scale, inverse))};
}

/// A thread takes each block of 16, or clears one scale of the padding.
KCTS_KERNEL void quantize_nvfp4_kernel(const Args args) {
  const View& x = args.values;
  const int64_t across = padded_cols(args.scales);
  for (int64_t i = first_thread(); i < padded_rows(args.scales) * across; i += all_threads()) {
    const int64_t row = i / across;
    const int64_t first = i % across * kNvfp4Block;
    const View scale_place = scale_at(args.scales, row, i % across);
    if (row >= x.rows || first >= x.cols) {
      store_bits(scale_place, 0, 0, 0);
      continue;
    }
    float values[kNvfp4Block];
    float amax = 0;
    for (int half = 0; half < kNvfp4Block; half += kOctet) {
      const Octet octet = load_octet(x, row, first + half);
      for (int j = 0; j < kOctet; ++j) values[half + j] = to_float(x.type, octet.bits[j]);
    }
    for (const float value : values) amax = fmaxf(amax, fabsf(value));
    const BlockScale scale = block_scale(args, amax);
    store_bits(scale_place, 0, 0, scale.code);
    const auto nibble = [&](int j) { return to_e2m1(__fmul_rn(values[j], scale.multiplier)); };
    store_octet(args.q, row, first / 2,
                [&](int j) { return nibble(2 * j) | nibble(2 * j + 1) << 4; });
  }
}
KCTS_EXPORT(quantize_nvfp4_kernel);

}  // namespace kcts::kernels::nvfp4
