#include "device/kernels/mx.cuh"

namespace kcts::kernels::dequantize_mx4 {

KCTS_KERNEL void dequantize_mx4_kernel(const View q, const View y, const bool low_first,
                                       const bool keeps_negative_zero) {
  for_each_octet(y, [&](int64_t row, int64_t first) {
    const int64_t start = first / kMxBlock * kMx4Bytes;
    const float scale = from_e8m0(load_bits(q, row, start + kMx4Bytes - 1));
    uint32_t nibbles = 0;
    for (int i = 0; i < kOctet / 2; ++i)
      nibbles |= load_bits(q, row, start + first % kMxBlock / 2 + i) << 8 * i;
    store_octet(y, row, first, [&](int i) {
      const int place = low_first ? i : i ^ 1;
      const uint32_t code = signed_unless_zero(nibbles >> 4 * place & 0xF, keeps_negative_zero);
      return from_float(y.type, __fmul_rn(from_e2m1(code), scale));
    });
  });
}
KCTS_EXPORT(dequantize_mx4_kernel);

}  // namespace kcts::kernels::dequantize_mx4
