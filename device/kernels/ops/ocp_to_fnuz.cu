#include "device/kernels/octets.cuh"

namespace kcts::kernels::ocp_to_fnuz {

KCTS_KERNEL void ocp_to_fnuz_bytes_kernel(const View from, const View to) {
  const uint32_t largest = spec_of(from.type).largest;
  for_each_octet(from, [&](int64_t row, int64_t first) {
    const Octet q = load_octet(from, row, first);
    store_octet(to, row, first, [&](int i) -> uint32_t {
      if ((q.bits[i] & 0x7F) > largest) return 0x80;
      return q.bits[i] == 0x80 ? 0 : q.bits[i];
    });
  });
}
KCTS_EXPORT(ocp_to_fnuz_bytes_kernel);

KCTS_KERNEL void ocp_to_fnuz_scales_kernel(const View from, const View to) {
  for_each_octet(from, [&](int64_t row, int64_t first) {
    const Octet scales = load_octet(from, row, first);
    store_octet(to, row, first, [&](int i) {
      return from_float(to.type, 2 * to_float(from.type, scales.bits[i]));
    });
  });
}
KCTS_EXPORT(ocp_to_fnuz_scales_kernel);

}  // namespace kcts::kernels::ocp_to_fnuz
