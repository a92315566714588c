// Element access, number conversion and reductions for the suite's kernels.
#pragma once

#include <kcts/kernel.hpp>

#include "device/interface/common.hpp"
#include "device/kernels/amd_fp8.cuh"
#include "device/kernels/export.cuh"
#include "device/kernels/native_paths.cuh"

namespace kcts::kernels {

constexpr int kMostWaves = 32;

static __device__ inline float to_float(Type type, uint32_t bits) {
#ifdef KCTS_HAS_AMD_FP8
  if (converts_natively(type)) return widen_natively(type, bits);
#endif
  return type == Type::f32 ? float_of(bits) : widen(bits, spec_of(type));
}

static __device__ inline uint32_t from_float(Type type, float value, Clamp clamp = Clamp::none) {
  if (type == Type::f32) return bits_of(value);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  if (clamp == Clamp::all && (type == Type::e4m3fn || type == Type::e5m2) &&
      may_use(NativePath::fp8_conversion)) {
    uint16_t pair = 0;
    if (type == Type::e4m3fn) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
    } else {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
    }
    return pair & 0xFF;
  }
#elif defined(KCTS_HAS_AMD_FP8)
  if (converts_natively(type) &&
      fabsf(value) <= largest_of(clamp == Clamp::none ? type : Type::f32)) {
    return narrow_natively(type, value, largest_of(type));
  }
#endif
  return narrow(value, spec_of(type), clamp);
}

static __device__ __forceinline__ uint32_t load_bits(const View& view, int64_t row, int64_t col) {
  const char* at = address_of(view, row, col);
  if (view.bytes == 1) return *reinterpret_cast<const uint8_t*>(at);
  if (view.bytes == 2) return *reinterpret_cast<const uint16_t*>(at);
  return *reinterpret_cast<const uint32_t*>(at);
}

static __device__ __forceinline__ void store_bits(const View& view, int64_t row, int64_t col,
                                                  uint32_t bits) {
  char* at = address_of(view, row, col);
  if (view.bytes == 1) {
    *reinterpret_cast<uint8_t*>(at) = static_cast<uint8_t>(bits);
  } else if (view.bytes == 2) {
    *reinterpret_cast<uint16_t*>(at) = static_cast<uint16_t>(bits);
  } else {
    *reinterpret_cast<uint32_t*>(at) = bits;
  }
}

static __device__ __forceinline__ float load(const View& view, int64_t row, int64_t col) {
  return to_float(view.type, load_bits(view, row, col));
}

static __device__ __forceinline__ void store(const View& view, int64_t row, int64_t col,
                                             float value, Clamp clamp = Clamp::none) {
  store_bits(view, row, col, from_float(view.type, value, clamp));
}

/// Element `i` of a one-dimensional i32 or i64 tensor.
static __device__ __forceinline__ int64_t load_index(const View& view, int64_t i) {
  const char* at = address_of(view, 0, i);
  return view.bytes == 4 ? *reinterpret_cast<const int32_t*>(at)
                         : *reinterpret_cast<const int64_t*>(at);
}

/// Between vectors of any type.
static __device__ __forceinline__ void copy_element(const View& from, int64_t source,
                                                    const View& to, int64_t i) {
  if (to.bytes == 8) {
    *reinterpret_cast<int64_t*>(address_of(to, 0, i)) = load_index(from, source);
  } else {
    store_bits(to, 0, i, load_bits(from, 0, source));
  }
}

/// For `for (i = first_thread(); i < n; i += all_threads())` in a one-dimensional launch.
static __device__ __forceinline__ int64_t first_thread() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}
static __device__ __forceinline__ int64_t all_threads() {
  return static_cast<int64_t>(gridDim.x) * blockDim.x;
}

/// Gives every lane the maximum over its group of `width` lanes. The maximum drops NaN.
static __device__ inline float lanes_max(float value, LaneMask mask, int width) {
  for (int offset = width / 2; offset > 0; offset /= 2) {
    value = fmaxf(value, __shfl_xor_sync(mask, value, offset));
  }
  return value;
}

/// Gives every thread of a one-dimensional block of whole waves the maximum over the block.
static __device__ inline float block_max(float value) {
  __shared__ float wave_maxima[kMostWaves];
  value = lanes_max(value, kAllLanes, warpSize);
  if (threadIdx.x % warpSize == 0) wave_maxima[threadIdx.x / warpSize] = value;
  __syncthreads();
  const unsigned waves = blockDim.x / warpSize;
  for (unsigned wave = 0; wave < waves; ++wave) value = fmaxf(value, wave_maxima[wave]);
  __syncthreads();  // the next call writes wave_maxima again
  return value;
}

/// Gives every lane the sum over its group of `width` lanes.
static __device__ inline float sum_over_lanes(float value, LaneMask mask, int width) {
  for (int offset = width / 2; offset > 0; offset /= 2)
    value += __shfl_xor_sync(mask, value, offset);
  return value;
}

/// As block_max, for the sum.
static __device__ inline float sum_over_block(float value) {
  __shared__ float wave_sums[kMostWaves];
  value = sum_over_lanes(value, kAllLanes, warpSize);
  if (threadIdx.x % warpSize == 0) wave_sums[threadIdx.x / warpSize] = value;
  __syncthreads();
  float total = 0;
  for (unsigned wave = 0; wave < blockDim.x / warpSize; ++wave) total += wave_sums[wave];
  __syncthreads();  // the next call writes wave_sums again
  return total;
}

}  // namespace kcts::kernels
