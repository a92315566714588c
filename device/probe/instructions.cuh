// The instructions that the probe tries, on each kind of target. Whether one exists is asked of the
// compiler, never of the table of architectures, which a new GPU is not in.
#pragma once

#include "device/kernels/common.cuh"
#include "device/kernels/wmma.cuh"
#include "device/probe/probe.hpp"

#ifdef KCTS_EMULATED
#include "device/probe/emulated.hpp"
#endif

namespace kcts::probe {

/// The operands from `k` on that fit in a Word.
template <class Word, int kBits>
static __device__ __forceinline__ Word packed(const uint16_t* operands, unsigned k) {
  Word word = 0;
  for (unsigned i = 0; i < 8 * sizeof(Word) / kBits; ++i)
    word |= Word{operands[k + i]} << (kBits * i);
  return word;
}

// Every row of A is `a` and every column of B is `b`, so only a lane's place along k matters.
#define KCTS_MFMA_DOT(builtin, Operand, kBits)                                                     \
  using Sums = float __attribute__((vector_size(16)));                                             \
  Sums sums = {dot.sum, dot.sum, dot.sum, dot.sum};                                                \
  for (unsigned k = threadIdx.x / 16 * (64 / (kBits)); k < kDepth; k += 4 * (64 / (kBits))) {      \
    sums = builtin(__builtin_bit_cast(Operand, packed<uint64_t, kBits>(dot.a, k)),                 \
                   __builtin_bit_cast(Operand, packed<uint64_t, kBits>(dot.b, k)), sums, 0, 0, 0); \
  }                                                                                                \
  return sums[0]

#ifdef KCTS_HAS_WMMA
/// Calls `multiply(half, k, sums)` for each 16 values of k.
template <class Multiply>
static __device__ __forceinline__ float wmma_dot(const Dot& dot, Multiply multiply) {
  kernels::WmmaSums sums;
  for (int i = 0; i < kernels::kWmmaRows; ++i) sums[i] = dot.sum;
  for (unsigned k = 0; k < kDepth; k += 16) multiply(threadIdx.x / kernels::kWmmaLines, k, sums);
  return sums[0];
}

static __device__ inline float wmma_f16_dot(const Dot& dot) {
  return wmma_dot(dot, [&](unsigned half, unsigned k, kernels::WmmaSums& sums) {
    kernels::wmma_f16(half, dot.a + k, dot.b + k, sums);
  });
}
#endif

#ifdef KCTS_HAS_RDNA4_WMMA
static __device__ inline float wmma_fp8_dot(const Dot& dot) {
  return wmma_dot(dot, [&](unsigned half, unsigned k, kernels::WmmaSums& sums) {
    const auto bytes = [&](const uint16_t* line) {
      return static_cast<int64_t>(packed<uint64_t, 8>(line, k + 8 * half));
    };
    kernels::wmma_fp8(true, true, bytes(dot.a), bytes(dot.b), sums);
  });
}
#endif

#ifdef KCTS_EMULATED

static __device__ inline void describe(Facts& facts) {
  const emulated::Instructions has = emulated::instructions();
  facts.converts_fp8 = facts.has_unit[0] = static_cast<uint32_t>(has.fp8);
  facts.has_fp8_mfma = static_cast<uint32_t>(kcts_amd_features.fp8_mfma);
  if (kcts_amd_features.wmma != emu::AmdWmma::none) facts.wmma = kernels::has_rdna4_wmma() ? 4 : 3;
  facts.has_unit[1] = 1;
  for (int i = 0; has.fp8 && i < 2; ++i) {
    const float value = facts.to_convert[i];
    facts.converted[i] = KCTS_AMD_FP8_IS(none)
                             ? emulated::to_e4m3(value)
                             : __builtin_amdgcn_cvt_pk_fp8_f32(value, value, 0, false) & 0xFF;
  }
}

static __device__ inline bool has_packed_atomic(Type type) {
  return type == Type::f16 ? emulated::instructions().add_f16x2
                           : emulated::instructions().add_bf16x2;
}

static __device__ inline float f16_dot(const Dot& dot) {
  return kcts_amd_features.wmma == emu::AmdWmma::none ? emulated::dot(dot, false)
                                                      : wmma_f16_dot(dot);
}

static __device__ inline float fp8_dot(const Dot& dot) {
  if (kernels::has_rdna4_wmma()) return wmma_fp8_dot(dot);
  if (!kcts_amd_features.fp8_mfma) return emulated::dot(dot, true);
  KCTS_MFMA_DOT(__builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8, int64_t, 8);
}

#elif defined(__CUDACC__)

static __device__ inline void describe(Facts& facts) {
#ifdef __CUDA_ARCH__
  facts.built_for = __CUDA_ARCH__ / 10;
  facts.converts_fp8 = facts.has_unit[0] = __CUDA_ARCH__ >= 890;
  facts.has_unit[1] = __CUDA_ARCH__ >= 800;
#endif
#if __CUDA_ARCH__ >= 890
  for (int i = 0; i < 2; ++i) {
    uint16_t pair = 0;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(facts.to_convert[i]));
    facts.converted[i] = pair & 0xFF;
  }
#endif
}

static __device__ inline bool has_packed_atomic(Type type) {
#if __CUDA_ARCH__ >= 900
  return true;
#else
  return type == Type::f16;
#endif
}

#define KCTS_MMA_DOT(shape, kBits)                                                  \
  float d[4] = {dot.sum, dot.sum, dot.sum, dot.sum};                                \
  constexpr int kPerWord = 32 / (kBits);                                            \
  for (unsigned k = threadIdx.x % 4 * kPerWord; k < kDepth; k += 8 * kPerWord) {    \
    const auto word = [&](const uint16_t* line, int half) {                         \
      return packed<uint32_t, kBits>(line, k + 4 * kPerWord * half);                \
    };                                                                              \
    asm volatile("mma.sync.aligned." shape                                          \
                 " {%0, %1, %2, %3}, {%4, %4, %5, %5}, {%6, %7}, {%0, %1, %2, %3};" \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                   \
                 : "r"(word(dot.a, 0)), "r"(word(dot.a, 1)), "r"(word(dot.b, 0)),   \
                   "r"(word(dot.b, 1)));                                            \
  }                                                                                 \
  return d[0]

static __device__ inline float f16_dot([[maybe_unused]] const Dot& dot) {
#if __CUDA_ARCH__ >= 800
  KCTS_MMA_DOT("m16n8k16.row.col.f32.f16.f16.f32", 16);
#else
  return 0;
#endif
}

static __device__ inline float fp8_dot([[maybe_unused]] const Dot& dot) {
#if __CUDA_ARCH__ >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
  KCTS_MMA_DOT("m16n8k32.row.col.f32.e5m2.e5m2.f32", 8);
#else
  return 0;
#endif
}

#else

static __device__ inline void describe([[maybe_unused]] Facts& facts) {
#if __has_builtin(__builtin_amdgcn_cvt_pk_fp8_f32)
  facts.converts_fp8 = 1;
  for (int i = 0; i < 2; ++i) {
    facts.converted[i] = __builtin_amdgcn_cvt_pk_fp8_f32(facts.to_convert[i], 0, 0, false) & 0xFF;
  }
#endif
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8)
  facts.has_fp8_mfma = facts.has_unit[0] = 1;
#endif
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
  facts.has_unit[1] = 1;
#endif
#ifdef KCTS_HAS_WMMA
  facts.wmma = kernels::has_rdna4_wmma() ? 4 : 3;
  facts.has_unit[0] = static_cast<uint32_t>(kernels::has_rdna4_wmma());
  facts.has_unit[1] = 1;
#endif
}

static __device__ inline float f16_dot([[maybe_unused]] const Dot& dot) {
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
  using Halves = _Float16 __attribute__((vector_size(8)));
  KCTS_MFMA_DOT(__builtin_amdgcn_mfma_f32_16x16x16f16, Halves, 16);
#elif defined(KCTS_HAS_WMMA)
  return wmma_f16_dot(dot);
#else
  return 0;
#endif
}

static __device__ inline float fp8_dot([[maybe_unused]] const Dot& dot) {
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8)
  KCTS_MFMA_DOT(__builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8, int64_t, 8);
#elif defined(KCTS_HAS_RDNA4_WMMA)
  return wmma_fp8_dot(dot);
#else
  return 0;
#endif
}

#endif

/// Does nothing where the instruction does not exist.
static __device__ inline void add_pair_natively([[maybe_unused]] Type type,
                                                [[maybe_unused]] uint32_t* to,
                                                [[maybe_unused]] uint32_t pair) {
#if defined(KCTS_EMULATED) || defined(__CUDACC__)
  if (has_packed_atomic(type))
    type == Type::f16 ? atomic_add_f16x2(to, pair) : atomic_add_bf16x2(to, pair);
#else
#define KCTS_ADD_PAIR(builtin, Element)                     \
  using Pair = Element __attribute__((ext_vector_type(2))); \
  builtin((__attribute__((address_space(1))) Pair*)to, __builtin_bit_cast(Pair, pair))
#if __has_builtin(__builtin_amdgcn_global_atomic_fadd_v2f16)
  if (type == Type::f16) {
    KCTS_ADD_PAIR(__builtin_amdgcn_global_atomic_fadd_v2f16, _Float16);
  }
#endif
#if __has_builtin(__builtin_amdgcn_global_atomic_fadd_v2bf16)
  if (type == Type::bf16) {
    KCTS_ADD_PAIR(__builtin_amdgcn_global_atomic_fadd_v2bf16, short);
  }
#endif
#endif
}

}  // namespace kcts::probe
