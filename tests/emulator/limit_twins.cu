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

constexpr int kLargeTile = 50 * 1024;

template <int kWhich, class T>
__global__ void takes(const T* /*data*/) {}

template <int kWhich>
void opt_in(int bytes = kLargeTile) {
  hipFuncSetAttribute(takes<kWhich, int>, hipFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

// The kernel's last template argument is deduced, so the launch does not have its address.
template <int kWhich>
void launch_large() {
#ifndef KCTS_NO_REWRITE
  hipLaunchKernelGGL(takes<kWhich>, 1, 1, kLargeTile, nullptr, device_zeros(1));
#endif
}

void opts_in(bool bad) {
  if (bad) return launch_large<0>();
  opt_in<1>();
  launch_large<1>();
}

void another_opts_in(bool bad) {
  opt_in<2>();
  bad ? launch_large<3>() : launch_large<2>();
}

void opts_in_to_less(bool bad) {
  opt_in<4>();
  opt_in<4>(kLargeTile - (bad ? 1 : 0));
  launch_large<4>();
}

template <int kWaves>
__global__ void __launch_bounds__(kWaves > 1 ? 64 * kWaves : 64, 2) bounded() {}

__launch_bounds__(96) __global__ void bounded_when_declared();
__global__ void bounded_when_declared() {}

namespace narrow {
__global__ void __launch_bounds__(32) namesake();
__global__ void __launch_bounds__(32) namesake() {}
}  // namespace narrow

namespace wide {
__global__ void namesake() {}
}  // namespace wide

template <int kDeclared>
__global__ void __launch_bounds__(kDeclared) renamed();
template <int kDefined>
__global__ void renamed() {}

void bounds_of_a_namesake(bool bad) {
  hipLaunchKernelGGL(renamed<64>, 1, 64, 0, nullptr);
  hipLaunchKernelGGL(wide::namesake, 1, 64, 0, nullptr);
  hipLaunchKernelGGL(narrow::namesake, 1, bad ? 33 : 32, 0, nullptr);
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
          {"NoOptIn", "sm_90", "shared-limit", "unless the kernel opts in", opts_in},
          {"AnotherKernelOptsIn", "sm_90", "shared-limit", "unless the kernel opts in",
           another_opts_in},
          {"OptsInToLess", "sm_90", "shared-limit", "opted in to 51199", opts_in_to_less},
          {"LaunchBounds", "gfx942", "launch-limit", "130 threads.*allow 128",
           [](bool bad) { hipLaunchKernelGGL(bounded<2>, 1, dim3(bad ? 65 : 64, 2), 0, nullptr); }},
          {"LaunchBoundsOfANamesake", "sm_90", "launch-limit", "33 threads.*allow 32",
           bounds_of_a_namesake},
          {"DeclaredLaunchBounds", "sm_90", "launch-limit", "97 threads.*allow 96", [](bool bad) {
             hipLaunchKernelGGL(bounded_when_declared, 1, bad ? 97 : 96, 0, nullptr);
           }}};
}
