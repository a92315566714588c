// What portable kernels need beyond ordinary CUDA/HIP spelling. Built by nvcc for NVIDIA GPUs, by
// Clang for AMD's, and by the host compiler (through kcts_add_emulated_sources) for the emulator.
#pragma once

#include <kcts/minifloat.hpp>

#ifdef KCTS_EMULATED
/// A kernel that is launched by name. For the emulator, each file has its own copy.
#define KCTS_KERNEL static __global__
#else
#define KCTS_KERNEL extern "C" __global__
#endif

// KCTS_HAS_AMD_FP8 and KCTS_HAS_FP8_MFMA say that the instructions compile. On the emulator,
// whether they may be used is known only at run time.
#ifdef KCTS_EMULATED
#define KCTS_HAS_AMD_FP8
#define KCTS_HAS_FP8_MFMA
#define KCTS_AMD_FP8_IS(flavour) (kcts_amd_features.fp8 == ::kcts::emu::AmdFp8::flavour)
#elif defined(KCTS_AMD_FP8)  // for AMD GPUs, the build takes these from the table of architectures
#define KCTS_HAS_AMD_FP8
#define KCTS_AMD_FP8_IS(flavour) (__builtin_strcmp(KCTS_AMD_FP8, #flavour) == 0)
#endif

namespace kcts {

#ifdef __CUDACC__
using LaneMask = uint32_t;
#else
using LaneMask = uint64_t;  // wide enough for wave64
#endif

inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// The mask of `count` lanes from `first` on.
static __device__ __forceinline__ LaneMask lane_range(int first, int count) {
  return (kAllLanes >> (8 * static_cast<int>(sizeof(LaneMask)) - count)) << first;
}

}  // namespace kcts

#include <kcts/half_atomics.hpp>
