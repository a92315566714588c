// What portable kernels need beyond ordinary CUDA/HIP spelling. Built by nvcc for NVIDIA GPUs, and
// by the host compiler (through kcts_add_emulated_sources) for the emulator.
#pragma once

#include <kcts/minifloat.hpp>

#ifdef KCTS_EMULATED
/// A kernel that is launched by name. Host code is built once, beside the emulated kernel.
#define KCTS_KERNEL static __global__
#else
#define KCTS_KERNEL extern "C" __global__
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

// Atomic adds of 16-bit floats, given as bits. The packed forms add two elements at once, and need
// an address that is a multiple of 4.
#ifdef __CUDACC__

#define KCTS_REDUCE(name, type, instruction, constraint)                                   \
  static __device__ __forceinline__ void name(type* to, type value) {                      \
    asm volatile("red." instruction " [%0], %1;" ::"l"(to), constraint(value) : "memory"); \
  }
KCTS_REDUCE(atomic_add_f16, uint16_t, "add.noftz.f16", "h")
KCTS_REDUCE(atomic_add_f16x2, uint32_t, "add.noftz.f16x2", "r")
#if __CUDA_ARCH__ >= 900
KCTS_REDUCE(atomic_add_bf16, uint16_t, "add.noftz.bf16", "h")
KCTS_REDUCE(atomic_add_bf16x2, uint32_t, "add.noftz.bf16x2", "r")
#else
template <class Word>
static __device__ void atomic_add_bf16_lanes(Word* to, Word value) {
  using namespace minifloat;
  for (Word seen = *to, expected = ~seen; seen != expected;) {
    expected = seen;
    uint32_t sum = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Word); shift += 16) {
      const float total =
          widen((seen >> shift) & 0xFFFF, bf16()) + widen((value >> shift) & 0xFFFF, bf16());
      sum |= narrow(total, bf16()) << shift;
    }
    seen = atomicCAS(to, expected, static_cast<Word>(sum));
  }
}
static __device__ inline void atomic_add_bf16(uint16_t* to, uint16_t value) {
  atomic_add_bf16_lanes(to, value);
}
static __device__ inline void atomic_add_bf16x2(uint32_t* to, uint32_t value) {
  atomic_add_bf16_lanes(to, value);
}
#endif
#undef KCTS_REDUCE

#else

KCTS_INLINE void atomic_add_f16(uint16_t* to, uint16_t value) {
  emu::atomic_add_halves(to, value, minifloat::f16());
}
KCTS_INLINE void atomic_add_f16x2(uint32_t* to, uint32_t value) {
  emu::atomic_add_halves(to, value, minifloat::f16());
}
KCTS_INLINE void atomic_add_bf16(uint16_t* to, uint16_t value) {
  emu::atomic_add_halves(to, value, minifloat::bf16());
}
KCTS_INLINE void atomic_add_bf16x2(uint32_t* to, uint32_t value) {
  emu::atomic_add_halves(to, value, minifloat::bf16());
}

#endif

}  // namespace kcts
