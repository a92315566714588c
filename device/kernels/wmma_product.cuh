// The main loop of an FP8 product on RDNA4's matrix unit. Each wave of 32 takes 16 rows and 32
// columns of a tile.
#pragma once

#include "device/kernels/fragments.cuh"
#include "device/kernels/grouped_product.cuh"
#include "device/kernels/wmma.cuh"

#ifdef KCTS_HAS_RDNA4_WMMA

namespace kcts::kernels {

/// As `accumulate_all`. Sums leave the unit every `promoted_terms`, a multiple of kProductDepth.
static __device__ inline void accumulate_on_wmma(const GroupOperands& g, int64_t top, int64_t left,
                                                 int promoted_terms, Patch& patch) {
  constexpr int kParts = kProductDepth / kFragment;
  __shared__ int64_t a_panel[kParts][kProductTile];
  __shared__ int64_t b_panel[kParts][kProductTile];
  __shared__ float tile[kProductTile][kProductTile];
  const int64_t depth = g.a.cols;
  const unsigned wave = threadIdx.x / 32;
  const unsigned half = threadIdx.x % 32 / kWmmaLines;
  const unsigned line = threadIdx.x % kWmmaLines;
  const unsigned first_row = wave / 2 * kWmmaLines;
  const auto first_col = [&](int j) { return (wave % 2 * 2 + j) * kWmmaLines; };
  const auto is_needed = [&](int j) {
    return j < 2 && top + first_row < g.out.rows && left + first_col(j) < g.out.cols;
  };

  WmmaSums totals[2] = {};
  WmmaSums sums[2] = {};
  for (int64_t k = 0; k < depth; k += kProductDepth) {
    const unsigned part = threadIdx.x / kProductTile;
    const unsigned own = threadIdx.x % kProductTile;
    a_panel[part][own] = load_fragment(g.a, top + own, k + part * kFragment, depth);
    b_panel[part][own] = load_fragment(transposed(g.b), left + own, k + part * kFragment, depth);
    __syncthreads();  // the panels are complete
    const int64_t end_k = least(k + kProductDepth, depth);
    for (int j = 0; is_needed(j); ++j) {
      for (int first = 0; k + first * kFragment < end_k; first += 2) {
        wmma_fp8(is_bf8(g.a.type), is_bf8(g.b.type), a_panel[first + half][first_row + line],
                 b_panel[first + half][first_col(j) + line], sums[j]);
      }
      if (end_k % promoted_terms != 0 && end_k < depth) continue;
      totals[j] += sums[j];
      sums[j] = WmmaSums{};
    }
    __syncthreads();  // the panels are free again
  }

  // A lane has 8 rows of a column, and must end with a square patch.
  for (int j = 0; is_needed(j); ++j) {
    for (int i = 0; i < kWmmaRows; ++i)
      tile[first_row + wmma_row(half, i)][first_col(j) + line] = totals[j][i];
  }
  __syncthreads();  // the tile is complete
  for (int i = 0; i < kPatch && patch.row + i < g.out.rows; ++i) {
    for (int j = 0; j < kPatch && patch.col + j < g.out.cols; ++j)
      patch.sums[i][j] += tile[patch.row - top + i][patch.col - left + j];
  }
  __syncthreads();  // the tile is free again
}

}  // namespace kcts::kernels

#endif
