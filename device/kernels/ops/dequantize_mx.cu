#include "device/interface/swizzle.hpp"
#include "device/kernels/mx.cuh"

namespace kcts::kernels::dequantize_mx {

/// Every product is exact in f32 unless it overflows, so the store's rounding is the only one.
KCTS_KERNEL void dequantize_mx_kernel(const View q, const BlockScales scales, const View y) {
  const bool packed = q.type == Type::e2m1x2 || q.type == Type::u8;
  for_each_octet(y, [&](int64_t row, int64_t first) {
    const float scale = from_e8m0(load_bits(scale_at(scales, row, first / kMxBlock), 0, 0));
    const Octet octet = packed ? Octet{} : load_octet(q, row, first);
    store_octet(y, row, first, [&](int i) {
      const float element = packed ? from_e2m1(load_bits(q, row, (first + i) / 2) >> i % 2 * 4)
                                   : to_float(q.type, octet.bits[i]);
      return from_float(y.type, __fmul_rn(element, scale));
    });
  });
}
KCTS_EXPORT(dequantize_mx_kernel);

}  // namespace kcts::kernels::dequantize_mx
