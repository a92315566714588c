#include "device/kernels/mx.cuh"

namespace kcts::kernels::dequantize_mx4 {

struct Args {
  View q;
  View y;
  bool low_first;
  bool keeps_negative_zero;
};

KCTS_KERNEL void dequantize_mx4_kernel(const Args args) {
  for_each_octet(args.y, [&](int64_t row, int64_t first) {
    const int64_t start = first / kMxBlock * kMx4Bytes;
    const float scale = from_e8m0(load_bits(args.q, row, start + kMx4Bytes - 1));
    uint32_t nibbles = 0;
    for (int i = 0; i < kOctet / 2; ++i)
      nibbles |= load_bits(args.q, row, start + first % kMxBlock / 2 + i) << 8 * i;
    store_octet(args.y, row, first, [&](int i) {
      const int place = args.low_first ? i : i ^ 1;
      const uint32_t code =
          signed_unless_zero(nibbles >> 4 * place & 0xF, args.keeps_negative_zero);
      return from_float(args.y.type, __fmul_rn(from_e2m1(code), scale));
    });
  });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{host.view("q"), host.view("y"), host.is("nibble_order", "low_first"),
                  host.is("negative_zero", "keep")};
  KCTS_LAUNCH(host, dequantize_mx4_kernel, args, octet_grid(host, args.y), {kBlock});
}

KCTS_IMPLEMENT("dequantize_mx4", launch);
#endif

}  // namespace kcts::kernels::dequantize_mx4
