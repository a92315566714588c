#include "device/interface/ops/quantize_mx4.hpp"
#include "device/kernels/mx.cuh"

namespace kcts::kernels::quantize_mx4 {

static __device__ __forceinline__ uint32_t scale_code(const Args& args, uint32_t amax_bits) {
  if (amax_bits > kInfinityBits) return kMxNan;
  const uint32_t field = (amax_bits + 0x7FFFFF - args.most_rounded_down) >> 23;
  return field < 2 ? 0 : static_cast<uint32_t>(least(field - 2, 252));
}

static __device__ __forceinline__ uint32_t nibble(const Args& args, float value) {
  return signed_unless_zero(to_e2m1_ties_away(value), args.keeps_negative_zero);
}

/// Groups of 17 bytes are never aligned, so a block gathers its own and writes them out in order.
KCTS_KERNEL void quantize_mx4_kernel(const Args args) {
  __shared__ uint8_t staged[kGroups][kMx4Bytes];
  const int64_t across = args.q.cols / kMx4Bytes;
  const int64_t groups = args.q.rows * across;
  const unsigned slot = threadIdx.x / kMxLanes;
  const int64_t lane = threadIdx.x % kMxLanes;
  for (int64_t start = int64_t{blockIdx.x} * kGroups; start < groups;
       start += int64_t{gridDim.x} * kGroups) {
    const int64_t group = start + slot;
    const bool active = group < groups;
    if (active) {
      const MxOctet x = load_mx_octet(
          args.x, group / across, group % across * kMxBlock + lane * kOctet, octet_lanes(kMxLanes));
      const uint32_t scale = scale_code(args, x.amax_bits);
      for (int i = 0; i < kOctet; i += 2) {
        const uint32_t even = nibble(args, x.scaled(i, scale));
        const uint32_t odd = nibble(args, x.scaled(i + 1, scale));
        staged[slot][(lane * kOctet + i) / 2] = args.low_first ? even | odd << 4 : even << 4 | odd;
      }
      if (lane == 0) staged[slot][kMx4Bytes - 1] = scale;
    }
    __syncthreads();  // the groups are complete
    const int64_t live = least(kGroups, groups - start);
    for (int64_t i = threadIdx.x; active && i < live * kMx4Bytes; i += live * kMxLanes) {
      const int64_t byte = start * kMx4Bytes + i;
      store_bits(args.q, byte / args.q.cols, byte % args.q.cols,
                 staged[i / kMx4Bytes][i % kMx4Bytes]);
    }
    __syncthreads();  // the next groups overwrite them
  }
}
KCTS_EXPORT(quantize_mx4_kernel);

}  // namespace kcts::kernels::quantize_mx4
