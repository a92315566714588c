#include "device/interface/ops/scaled_grouped_mm.hpp"
#include "device/kernels/mfma.cuh"
#include "device/kernels/scaled_product.cuh"
#include "device/kernels/wmma_product.cuh"

namespace kcts::kernels::scaled_grouped_mm {

/// The scale of a group's `line` (row of a, or column of b), of which each group has `lines`.
static __device__ __forceinline__ float line_scale(const View& scales, Split split,
                                                   Split splits_lines, const GroupOperands& g,
                                                   int64_t line, int64_t lines) {
  if (split == splits_lines) return load(scales, 0, g.first + line);
  if (split == Split::depth) return load(scales, 0, g.group * lines + line);
  return load(scales, g.group, line);
}

template <class Multiply>
static __device__ __forceinline__ void multiply_rowwise(const Args& args, Multiply multiply) {
  const Split split = args.product.split;
  for_each_tile(
      args.product, multiply, [&](const GroupOperands& g, int64_t row, int64_t col, float sum) {
        const float scale_a = line_scale(args.scale_a, split, Split::rows, g, row, g.out.rows);
        const float scale_b = line_scale(args.scale_b, split, Split::cols, g, col, g.out.cols);
        return g.a.cols == 0 ? 0 : __fmul_rn(scale_b, __fmul_rn(scale_a, sum));
      });
}

KCTS_KERNEL void scaled_grouped_mm_kernel(const Args args) {
  multiply_rowwise(args, accumulate_all);
}
KCTS_EXPORT(scaled_grouped_mm_kernel);

/// Sums leave a matrix unit after so many, which is precise enough for either mode.
[[maybe_unused]] constexpr int kPromotedTerms = 128;

#ifdef KCTS_HAS_FP8_MFMA
KCTS_KERNEL void scaled_grouped_mm_mfma_kernel(const Args args) {
  multiply_rowwise(args, [](const GroupOperands& g, int64_t top, int64_t left, Patch& patch) {
    for (int64_t k = 0; k < g.a.cols; k += kPromotedTerms) {
      accumulate_on_mfma(g, top, left, k, least(k + kPromotedTerms, g.a.cols), patch);
    }
  });
}
KCTS_EXPORT(scaled_grouped_mm_mfma_kernel);
#endif

#ifdef KCTS_HAS_RDNA4_WMMA
KCTS_KERNEL void scaled_grouped_mm_wmma_kernel(const Args args) {
  multiply_rowwise(args, [](const GroupOperands& g, int64_t top, int64_t left, Patch& patch) {
    accumulate_on_wmma(g, top, left, kPromotedTerms, patch);
  });
}
KCTS_EXPORT(scaled_grouped_mm_wmma_kernel);
#endif

/// For every other scaling, and for a bias.
KCTS_KERNEL void scaled_grouped_mm_general_kernel(const ScaledProduct args) {
  multiply_scaled(args);
}
KCTS_EXPORT(scaled_grouped_mm_general_kernel);

}  // namespace kcts::kernels::scaled_grouped_mm
