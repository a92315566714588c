// RDNA's matrix instructions on tiles of 16x16x16, for waves of 32. Lane l has row l % 16 of a and
// column l % 16 of b and of the sums.
#pragma once

#include "device/kernels/common.cuh"

// These say that the instructions compile. gfx12 accepts the names of gfx11's, and gfx1250 those of
// gfx1201's, though neither can make code for them.
#ifdef KCTS_EMULATED
#define KCTS_HAS_RDNA3_WMMA
#define KCTS_HAS_RDNA4_WMMA
#elif defined(__GFX11__)
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
#define KCTS_HAS_RDNA3_WMMA
#endif
#elif defined(__GFX12__)
#if __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12) && \
    !__has_builtin(__builtin_amdgcn_wmma_f32_16x16x32_f16)
#define KCTS_HAS_RDNA4_WMMA
#endif
#endif

#if defined(KCTS_HAS_RDNA3_WMMA) || defined(KCTS_HAS_RDNA4_WMMA)
#define KCTS_HAS_WMMA

namespace kcts::kernels {

constexpr int kWmmaLines = 16;
constexpr int kWmmaRows = 8;  // of the sums, in each lane

using WmmaSums = float __attribute__((vector_size(32)));
#ifdef KCTS_EMULATED
using WmmaHalf = uint16_t;
#else
using WmmaHalf = _Float16;
#endif

static __device__ __forceinline__ bool has_rdna4_wmma() {
#ifdef KCTS_EMULATED
  return kcts_amd_features.wmma == emu::AmdWmma::rdna4;
#elif defined(KCTS_HAS_RDNA4_WMMA)
  return true;
#else
  return false;
#endif
}

/// The row of a lane's i-th sum. `half` is the lane's half of the wave.
static __device__ __forceinline__ unsigned wmma_row(unsigned half, unsigned i) {
  return has_rdna4_wmma() ? kWmmaRows * half + i : 2 * i + half;
}

/// `a` and `b` are the bits of the lane's whole row and column, in f16.
static __device__ __forceinline__ void wmma_f16([[maybe_unused]] unsigned half, const uint16_t* a,
                                                const uint16_t* b, WmmaSums& sums) {
#ifdef KCTS_HAS_RDNA4_WMMA
  if (has_rdna4_wmma()) {
    using Halves = WmmaHalf __attribute__((vector_size(16)));
    Halves row;
    Halves column;
    for (unsigned i = 0; i < 8; ++i) {
      const unsigned k = i / 4 * 8 + half * 4 + i % 4;
      row[i] = __builtin_bit_cast(WmmaHalf, a[k]);
      column[i] = __builtin_bit_cast(WmmaHalf, b[k]);
    }
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(row, column, sums);
    return;
  }
#endif
#ifdef KCTS_HAS_RDNA3_WMMA
  using Halves = WmmaHalf __attribute__((vector_size(32)));
  Halves row;
  Halves column;
  for (unsigned k = 0; k < 16; ++k) {
    row[k] = __builtin_bit_cast(WmmaHalf, a[k]);
    column[k] = __builtin_bit_cast(WmmaHalf, b[k]);
  }
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(row, column, sums);
#endif
}

#ifdef KCTS_HAS_RDNA4_WMMA
/// The low half of the wave gives the first 8 bytes of each line, and the high half the others.
static __device__ __forceinline__ void wmma_fp8(bool a_is_bf8, bool b_is_bf8, int64_t a_bytes,
                                                int64_t b_bytes, WmmaSums& sums) {
  using Bytes = int __attribute__((vector_size(8)));
  const auto a = __builtin_bit_cast(Bytes, a_bytes);
  const auto b = __builtin_bit_cast(Bytes, b_bytes);
  if (a_is_bf8 && b_is_bf8) {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(a, b, sums);
  } else if (a_is_bf8) {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_bf8_fp8_w32_gfx12(a, b, sums);
  } else if (b_is_bf8) {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_fp8_bf8_w32_gfx12(a, b, sums);
  } else {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(a, b, sums);
  }
}
#endif

}  // namespace kcts::kernels

#endif
