// Atomic adds of 16-bit floats in global memory, given as bits: atomic_add_f16 and atomic_add_bf16,
// and their packed `x2` forms, which add two elements and need an address that is a multiple of 4.
#pragma once

#include <kcts/minifloat.hpp>

namespace kcts {

/// What stands in where the hardware has no such instruction.
template <class Word>
static __device__ __forceinline__ void add_halves(Word* to, Word value, minifloat::Spec spec) {
#ifdef KCTS_EMULATED
  emu::atomic_add_halves(to, value, spec);
#else
  for (Word seen = *to, expected = ~seen; seen != expected;) {
    expected = seen;
    uint32_t sum = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Word); shift += 16) {
      const float total =
          widen((seen >> shift) & 0xFFFF, spec) + widen((value >> shift) & 0xFFFF, spec);
      sum |= narrow(total, spec) << shift;
    }
    seen = atomicCAS(to, expected, static_cast<Word>(sum));
  }
#endif
}

// NOLINTBEGIN(readability-non-const-parameter): instructions write through these pointers

static __device__ __forceinline__ void atomic_add_f16(uint16_t* to, uint16_t value) {
#ifdef __CUDACC__
  asm volatile("red.add.noftz.f16 [%0], %1;" ::"l"(to), "h"(value) : "memory");
#else
  add_halves(to, value, minifloat::f16());
#endif
}

static __device__ __forceinline__ void atomic_add_bf16(uint16_t* to, uint16_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("red.add.noftz.bf16 [%0], %1;" ::"l"(to), "h"(value) : "memory");
#else
  add_halves(to, value, minifloat::bf16());
#endif
}

static __device__ __forceinline__ void atomic_add_f16x2(uint32_t* to, uint32_t value) {
#ifdef __CUDACC__
  asm volatile("red.add.noftz.f16x2 [%0], %1;" ::"l"(to), "r"(value) : "memory");
#elif defined(KCTS_AMD_PACKED_ATOMIC_F16)
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
  __builtin_amdgcn_global_atomic_fadd_v2f16((__attribute__((address_space(1))) Pair*)to,
                                            __builtin_bit_cast(Pair, value));
#else
  add_halves(to, value, minifloat::f16());
#endif
}

static __device__ __forceinline__ void atomic_add_bf16x2(uint32_t* to, uint32_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("red.add.noftz.bf16x2 [%0], %1;" ::"l"(to), "r"(value) : "memory");
#elif defined(KCTS_AMD_PACKED_ATOMIC_BF16)
  using Pair = short __attribute__((ext_vector_type(2)));
  __builtin_amdgcn_global_atomic_fadd_v2bf16((__attribute__((address_space(1))) Pair*)to,
                                             __builtin_bit_cast(Pair, value));
#else
  add_halves(to, value, minifloat::bf16());
#endif
}

// NOLINTEND(readability-non-const-parameter)

}  // namespace kcts
