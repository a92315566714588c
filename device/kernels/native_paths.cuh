// Which native paths a kernel may take. The choice is made as it runs, so it needs no rebuild.
#pragma once

#include "device/interface/native_paths.hpp"

// A bit for each NativePath that is switched off. The back ends set it.
#ifdef KCTS_WITHOUT  // in a stand-alone program
constexpr uint32_t kcts_without = KCTS_WITHOUT;
#elif defined(KCTS_EMULATED)
// Constant during a launch, as warpSize is.
extern "C" const uint32_t kcts_without __asm__("kcts_emulated_without");
#else
extern "C" {
// NOLINTNEXTLINE(misc-definitions-in-headers): each module is one file, and has its own
__constant__ uint32_t kcts_without;
}
#endif

namespace kcts::kernels {

static __device__ __forceinline__ bool may_use(NativePath path) {
  return (kcts_without >> static_cast<int>(path) & 1) == 0;
}

}  // namespace kcts::kernels
