#include "device/interface/nvfp4.hpp"
#include "device/kernels/mx.cuh"

namespace kcts::kernels::nvfp4 {

KCTS_KERNEL void dequantize_nvfp4_kernel(const Args args) {
  const View& y = args.values;
  const float global = args.global.bytes != 0 ? load(args.global, 0, 0) : 1;
  for_each_octet(y, [&](int64_t row, int64_t first) {
    const uint32_t code = load_bits(scale_at(args.scales, row, first / kNvfp4Block), 0, 0);
    const float of_block = widen(code, minifloat::e4m3fn());
    const float scale = args.is_inverse ? __fmul_rn(of_block, global) : __fdiv_rn(of_block, global);
    store_octet(y, row, first, [&](int i) {
      const float element = from_e2m1(load_bits(args.q, row, (first + i) / 2) >> i % 2 * 4);
      return from_float(y.type, __fmul_rn(element, scale));
    });
  });
}
KCTS_EXPORT(dequantize_nvfp4_kernel);

}  // namespace kcts::kernels::nvfp4
