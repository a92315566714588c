#include "device/kernels/octets.cuh"

namespace kcts::kernels::ocp_to_fnuz {

struct Args {
  View from;
  View to;
};

KCTS_KERNEL void ocp_to_fnuz_bytes_kernel(const Args args) {
  const uint32_t largest = spec_of(args.from.type).largest;
  for_each_octet(args.from, [&](int64_t row, int64_t first) {
    const Octet q = load_octet(args.from, row, first);
    store_octet(args.to, row, first, [&](int i) -> uint32_t {
      if ((q.bits[i] & 0x7F) > largest) return 0x80;
      return q.bits[i] == 0x80 ? 0 : q.bits[i];
    });
  });
}

KCTS_KERNEL void ocp_to_fnuz_scales_kernel(const Args args) {
  for_each_octet(args.from, [&](int64_t row, int64_t first) {
    const Octet scales = load_octet(args.from, row, first);
    store_octet(args.to, row, first, [&](int i) {
      return from_float(args.to.type, 2 * to_float(args.from.type, scales.bits[i]));
    });
  });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args bytes{host.view("q"), host.view("q_fnuz")};
  const Args scales{host.view("scale"), host.view("scale_fnuz")};
  KCTS_LAUNCH(host, ocp_to_fnuz_bytes_kernel, bytes, octet_grid(host, bytes.from), {kBlock});
  KCTS_LAUNCH(host, ocp_to_fnuz_scales_kernel, scales, octet_grid(host, scales.from), {kBlock});
}

KCTS_IMPLEMENT("ocp_to_fnuz", launch);
#endif

}  // namespace kcts::kernels::ocp_to_fnuz
