// The basics tier's test of wgmma. A block is one warpgroup, and multiplies one tile.
#pragma once

#include "device/interface/ops/basics.hpp"
#include "device/kernels/hopper/instructions.cuh"

namespace kcts::kernels::hopper {

// NOLINTNEXTLINE(misc-definitions-in-headers): only kernels.cu includes it
KCTS_KERNEL void __launch_bounds__(kWarpgroup) basic_wgmma_kernel(const basics::Tiles args) {
  constexpr int kLines = kPartRows + kPartCols;
  __shared__ uint8_t room[kLines * kStageDepth + kSwizzleAlignment];
  uint8_t* lines = room + (0 - shared_address(room)) % kSwizzleAlignment;
  const uint32_t lane = threadIdx.x % kWarp;
  const uint32_t warp = threadIdx.x / kWarp;
#pragma unroll 1
  for (uint32_t line = warp; line < kLines; line += kWarpgroup / kWarp) {
    lines[line * kStageDepth + (lane ^ (line % 8 * 16))] =
        line < kPartRows ? args.a[(blockIdx.x * kPartRows + line) * kMmaDepth + lane]
                         : args.b[(blockIdx.x * kPartCols + line - kPartRows) * kMmaDepth + lane];
  }
  const uint32_t first =
      (blockIdx.x * kPartRows + warp * kWarpRows + lane / 4) * kPartCols + lane % 4 * 2;
  const auto place = [=](int i) { return first + i / 2 % 2 * 8 * kPartCols + i / 4 * 8 + i % 2; };
  Part part;
  constexpr int kSums = sizeof part / sizeof(float);
#pragma unroll
  for (int i = 0; i < kSums; ++i) part.sums[i] = args.c[place(i)];
  publish_writes();
  __syncthreads();  // the operands are complete
  const uint64_t a = matrix_at(lines);
  const uint64_t b = matrix_at(lines + kPartRows * kStageDepth);
  const auto run = [&]<Type kA, Type kB>() {
    pin(part);
    begin_multiplying();
    multiply<kA, kB>(part, a, b, true);
    end_multiplying();
    wait_for_batches<0>();
    pin(part);
  };
  if (!args.a_is_e5m2 && !args.b_is_e5m2) run.operator()<Type::e4m3fn, Type::e4m3fn>();
  if (!args.a_is_e5m2 && args.b_is_e5m2) run.operator()<Type::e4m3fn, Type::e5m2>();
  if (args.a_is_e5m2 && !args.b_is_e5m2) run.operator()<Type::e5m2, Type::e4m3fn>();
  if (args.a_is_e5m2 && args.b_is_e5m2) run.operator()<Type::e5m2, Type::e5m2>();
#pragma unroll
  for (int i = 0; i < kSums; ++i) args.d[place(i)] = part.sums[i];
}

}  // namespace kcts::kernels::hopper
