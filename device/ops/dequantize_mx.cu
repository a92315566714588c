#include "device/kernels/mx.cuh"

namespace kcts::kernels::dequantize_mx {

struct Args {
  View q;
  View scale;
  View y;
};

/// Every product is exact in f32 unless it overflows, so the store's rounding is the only one.
KCTS_KERNEL void dequantize_mx_kernel(const Args args) {
  const bool packed = args.q.type == Type::e2m1x2;
  for_each_octet(args.y, [&](int64_t row, int64_t first) {
    const float scale = from_e8m0(load_bits(args.scale, row, first / kMxBlock));
    const Octet q = packed ? Octet{} : load_octet(args.q, row, first);
    store_octet(args.y, row, first, [&](int i) {
      const float element = packed ? from_e2m1(load_bits(args.q, row, (first + i) / 2) >> i % 2 * 4)
                                   : to_float(args.q.type, q.bits[i]);
      return from_float(args.y.type, __fmul_rn(element, scale));
    });
  });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{host.view("q"), host.view("scale"), host.view("y")};
  KCTS_LAUNCH(host, dequantize_mx_kernel, args, octet_grid(host, args.y), {kBlock});
}

KCTS_IMPLEMENT("dequantize_mx", launch);
#endif

}  // namespace kcts::kernels::dequantize_mx
