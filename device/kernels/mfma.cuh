// The main loop of an FP8 product on CDNA's matrix cores. Each wave of 64 takes 16 rows of a tile.
#pragma once

#include "device/kernels/fragments.cuh"
#include "device/kernels/grouped_product.cuh"

#ifdef KCTS_HAS_FP8_MFMA

namespace kcts::kernels {

constexpr int kMfmaLines = 16;
constexpr int kMfmaDepth = 32;

using MfmaSums = float __attribute__((vector_size(16)));

static __device__ __forceinline__ MfmaSums multiply_add(bool a_is_bf8, bool b_is_bf8, int64_t a,
                                                        int64_t b, MfmaSums sums) {
  if (a_is_bf8 && b_is_bf8) return __builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8(a, b, sums, 0, 0, 0);
  if (a_is_bf8) return __builtin_amdgcn_mfma_f32_16x16x32_bf8_fp8(a, b, sums, 0, 0, 0);
  if (b_is_bf8) return __builtin_amdgcn_mfma_f32_16x16x32_fp8_bf8(a, b, sums, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(a, b, sums, 0, 0, 0);
}

/// As `accumulate`. An MFMA leaves a lane 4 rows of one column, so the j-th of 4 takes every fourth
/// column from j, and together they fill the lane's patch.
static __device__ inline void accumulate_on_mfma(const GroupOperands& g, int64_t top, int64_t left,
                                                 int64_t first_k, int64_t end_k, Patch& patch) {
  __shared__ int64_t b_panel[kMfmaDepth / kFragment][kProductTile];
  const unsigned wave = threadIdx.x / 64;
  const unsigned lane = threadIdx.x % 64;
  const int64_t wave_top = top + wave * kMfmaLines;
  MfmaSums sums[kPatch] = {};
  for (int64_t k = first_k; k < end_k; k += kMfmaDepth) {
    b_panel[wave][lane] = load_fragment(transposed(g.b), left + lane, k + wave * kFragment, end_k);
    __syncthreads();  // the panel is complete
    if (wave_top < g.out.rows) {
      const unsigned part = lane / kMfmaLines;
      const int64_t a =
          load_fragment(g.a, wave_top + lane % kMfmaLines, k + part * kFragment, end_k);
      for (int j = 0; j < kPatch && left + j < g.out.cols; ++j) {
        const int64_t b = b_panel[part][lane % kMfmaLines * kPatch + j];
        sums[j] = multiply_add(is_bf8(g.a.type), is_bf8(g.b.type), a, b, sums[j]);
      }
    }
    __syncthreads();  // the panel is free again
  }
  for (int i = 0; i < kPatch; ++i) {
    for (int j = 0; j < kPatch; ++j) patch.sums[i][j] += sums[j][i];
  }
}

}  // namespace kcts::kernels

#endif
