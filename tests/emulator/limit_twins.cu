// The architectures' limits on launches.
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

__global__ void idle() {}

void launch(dim3 grid, dim3 block, size_t shared_bytes = 0) {
  hipLaunchKernelGGL(idle, grid, block, shared_bytes, nullptr);
}

template <int kBytes>
__global__ void has_a_tile() {
  __shared__ char tile[kBytes];
  tile[threadIdx.x] = 0;
}

void static_shared(bool bad) {
  if (bad) hipLaunchKernelGGL(has_a_tile<65537>, 1, 1, 0, nullptr);
  if (!bad) hipLaunchKernelGGL(has_a_tile<65536>, 1, 1, 0, nullptr);
}

void opts_in(bool bad) {
  constexpr int kBytes = 50 * 1024;
  if (!bad) hipFuncSetAttribute(idle, hipFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  launch(1, 1, kBytes);
}

}  // namespace

std::vector<Twins> limit_twins() {
  return {{"BlockSize", "gfx942", "launch-limit", "threads a block is 1056",
           [](bool bad) { launch(1, dim3(32, bad ? 33 : 32)); }},
          {"GridY", "sm_90", "launch-limit", "grid.y is 65536",
           [](bool bad) { launch(dim3(1, bad ? 65536 : 65535), 1); }},
          {"EmptyGrid", "sm_90", "launch-limit", "grid.x is 0",
           [](bool bad) { launch(bad ? 0 : 1, 1); }},
          {"ThreadsInX", "gfx942", "launch-limit", "grid x block in x is 4294967296",
           [](bool bad) { launch(bad ? 1 << 22 : 4, 1024); }},
          {"TotalThreads", "gfx942", "total-threads", "4294967296",
           [](bool bad) { launch(dim3(bad ? 1 << 12 : 1, 1024), 1024); }},
          {"StaticShared", "gfx942", "shared-limit", "65537 bytes", static_shared},
          {"DynamicShared", "gfx1100", "shared-limit", "65537 bytes",
           [](bool bad) { launch(1, 1, bad ? 65537 : 65536); }},
          {"NoOptIn", "sm_90", "shared-limit", "unless the kernel opts in", opts_in}};
}
