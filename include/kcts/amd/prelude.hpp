// The part of HIP's device side that portable kernels use, on Clang's built-ins alone. With it,
// kernels compile for AMD GPUs where no ROCm is installed.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses):
// HIP's names

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define KCTS_AMD static __device__ __forceinline__

#pragma clang force_cuda_host_device begin
#include <kcts/emu/vector_types.hpp>
#pragma clang force_cuda_host_device end

#define KCTS_TRIPLE(value) (uint3{value(x), value(y), value(z)})
#define KCTS_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define KCTS_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define KCTS_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
// A dispatch counts its grid in threads.
#define KCTS_GRID_SIZE(axis) (__builtin_amdgcn_grid_size_##axis() / KCTS_BLOCK_SIZE(axis))
#define threadIdx KCTS_TRIPLE(KCTS_THREAD)
#define blockIdx KCTS_TRIPLE(KCTS_BLOCK)
#define blockDim KCTS_TRIPLE(KCTS_BLOCK_SIZE)
#define gridDim KCTS_TRIPLE(KCTS_GRID_SIZE)

// Clang 17 takes only a ballot of the wave's own width.
#if defined(__GFX8__) || defined(__GFX9__)
inline constexpr int warpSize = 64;
#define KCTS_BALLOT __builtin_amdgcn_ballot_w64
#else
inline constexpr int warpSize = 32;
#define KCTS_BALLOT __builtin_amdgcn_ballot_w32
#endif

// AMD's barrier orders no memory, so it stands between a release and an acquire.
KCTS_AMD void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A wave runs in lockstep, so masks only say which lanes a ballot counts.
KCTS_AMD void __syncwarp(uint64_t /*mask*/ = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

KCTS_AMD uint64_t __ballot_sync(uint64_t mask, bool vote) { return KCTS_BALLOT(vote) & mask; }

KCTS_AMD int __any_sync(uint64_t mask, bool vote) { return __ballot_sync(mask, vote) != 0 ? 1 : 0; }
KCTS_AMD int __all_sync(uint64_t mask, bool vote) { return 1 - __any_sync(mask, !vote); }

KCTS_AMD int __lane_id() {
  const unsigned low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return static_cast<int>(warpSize == 64 ? __builtin_amdgcn_mbcnt_hi(~0U, low) : low);
}

template <class T>
KCTS_AMD T __shfl_sync(uint64_t /*mask*/, T value, int lane, int width = warpSize) {
  const int source = (__lane_id() & ~(width - 1)) + (lane & (width - 1));
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(4 * source, word);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
KCTS_AMD T __shfl_up_sync(uint64_t mask, T value, int delta, int width = warpSize) {
  const int lane = __lane_id() & (width - 1);
  return __shfl_sync(mask, value, lane >= delta ? lane - delta : lane, width);
}

template <class T>
KCTS_AMD T __shfl_down_sync(uint64_t mask, T value, int delta, int width = warpSize) {
  const int lane = __lane_id() & (width - 1);
  return __shfl_sync(mask, value, lane + delta < width ? lane + delta : lane, width);
}

template <class T>
KCTS_AMD T __shfl_xor_sync(uint64_t mask, T value, int bits, int width = warpSize) {
  const int lane = __lane_id();
  return __shfl_sync(mask, value,
                     (lane ^ bits) < (lane & ~(width - 1)) + width ? lane ^ bits : lane);
}

#define KCTS_ATOMIC(name, builtin)                                                 \
  template <class T, class Value>                                                  \
  KCTS_AMD T name(T* address, Value value) {                                       \
    return builtin(address, T(value), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
  }
KCTS_ATOMIC(atomicAdd, __hip_atomic_fetch_add)
KCTS_ATOMIC(atomicMin, __hip_atomic_fetch_min)
KCTS_ATOMIC(atomicMax, __hip_atomic_fetch_max)
KCTS_ATOMIC(atomicAnd, __hip_atomic_fetch_and)
KCTS_ATOMIC(atomicOr, __hip_atomic_fetch_or)
KCTS_ATOMIC(atomicXor, __hip_atomic_fetch_xor)
KCTS_ATOMIC(atomicExch, __hip_atomic_exchange)
#undef KCTS_ATOMIC

// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it
KCTS_AMD unsigned atomicSub(unsigned* address, unsigned value) {
  return __atomic_fetch_sub(address, value, __ATOMIC_RELAXED);
}
KCTS_AMD unsigned atomicInc(unsigned* address, unsigned most) {
  return __builtin_amdgcn_atomic_inc32(address, most, __ATOMIC_RELAXED, "agent");
}
KCTS_AMD unsigned atomicDec(unsigned* address, unsigned most) {
  return __builtin_amdgcn_atomic_dec32(address, most, __ATOMIC_RELAXED, "agent");
}

template <class T, class Expected, class Value>
KCTS_AMD T atomicCAS(T* address, Expected expected, Value value) {
  T seen = expected;
  __hip_atomic_compare_exchange_strong(address, &seen, T(value), __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return seen;
}

KCTS_AMD int __popcll(uint64_t x) { return __builtin_popcountll(x); }
KCTS_AMD float fabsf(float x) { return __builtin_fabsf(x); }
KCTS_AMD float expf(float x) { return __builtin_expf(x); }
KCTS_AMD float sqrtf(float x) { return __builtin_sqrtf(x); }
KCTS_AMD bool isnan(float x) { return __builtin_isnan(x) != 0; }
KCTS_AMD bool isinf(float x) { return __builtin_isinf(x) != 0; }

// Kernels count on +0 being above -0, which C leaves open for the built-ins.
KCTS_AMD float fmaxf(float a, float b) {
  return a == b ? (__builtin_signbit(a) != 0 ? b : a) : __builtin_fmaxf(a, b);
}
KCTS_AMD float fminf(float a, float b) {
  return a == b ? (__builtin_signbit(a) != 0 ? a : b) : __builtin_fminf(a, b);
}

// Kernels are built with -ffp-contract=off, and HIP's division is correctly rounded by default.
KCTS_AMD float __fmul_rn(float a, float b) { return a * b; }
KCTS_AMD float __fdiv_rn(float a, float b) { return a / b; }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
