// As probe_fp8_dot_kernel, on wgmma.
#pragma once

#include "device/kernels/hopper/instructions.cuh"
#include "device/probe/probe.hpp"

namespace kcts::kernels::hopper {

static_assert(probe::kDepth == kStageDepth && probe::kWgmmaThreads == kWarpgroup);

// NOLINTNEXTLINE(misc-definitions-in-headers): only kernels.cu includes it
KCTS_KERNEL void __launch_bounds__(kWarpgroup) hopper_probe_kernel(const probe::Args args) {
  constexpr int kLines = kPartRows + kPartCols;
  __shared__ uint8_t room[kLines * kStageDepth + kSwizzleAlignment];
  uint8_t* lines = room + (0 - shared_address(room)) % kSwizzleAlignment;
  probe::Dot& dot = static_cast<probe::Dot*>(args.data)[blockIdx.x];
  for (int line = 0; line < kLines; ++line) {
    lines[line * kStageDepth + (threadIdx.x ^ (line % 8 * 16))] =
        static_cast<uint8_t>((line < kPartRows ? dot.a : dot.b)[threadIdx.x]);
  }
  Part part;
  for (float& sum : part.sums) sum = dot.sum;
  publish_writes();
  __syncthreads();  // the operands are complete, and every thread has read the old sum
  pin(part);
  begin_multiplying();
#pragma unroll
  for (int k = 0; k < kStageDepth; k += kMmaDepth) {
    multiply<Type::e5m2, Type::e5m2>(part, matrix_at(lines) + k / 16,
                                     matrix_at(lines + kPartRows * kStageDepth) + k / 16, true);
  }
  end_multiplying();
  wait_for_batches<0>();
  pin(part);
  if (threadIdx.x == 0) dot.sum = part.sums[0];
}

}  // namespace kcts::kernels::hopper
