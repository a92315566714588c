#include "device/interface/ops/scaled_grouped_mm.hpp"
#include "device/kernels/mfma.cuh"

namespace kcts::kernels::scaled_grouped_mm {

constexpr int kScaleBlock = 128;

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

#ifdef KCTS_HAS_FP8_MFMA
/// Sums leave the matrix unit every 128 terms, which is precise enough for either mode.
KCTS_KERNEL void scaled_grouped_mm_mfma_kernel(const Args args) {
  multiply_rowwise(args, [](const GroupOperands& g, int64_t top, int64_t left, Patch& patch) {
    for (int64_t k = 0; k < g.a.cols; k += kScaleBlock) {
      accumulate_on_mfma(g, top, left, k, least(k + kScaleBlock, g.a.cols), patch);
    }
  });
}
KCTS_EXPORT(scaled_grouped_mm_mfma_kernel);
#endif

/// Adds up one scale block at a time, and promotes its sums with their scales. Blocks tile the
/// whole operands, so a group's first and last may be partial.
static __device__ inline void accumulate_blocks(const Args& args, const GroupOperands& g,
                                                int64_t top, int64_t left, Patch& patch) {
  const auto origin = [&](Split split) { return args.product.split == split ? g.first : 0; };
  const View scale_a = batch_of(args.scale_a, g.group);
  const View scale_b = batch_of(args.scale_b, g.group);
  for (int64_t start = 0, end = 0; start < g.a.cols; start = end) {
    const int64_t block = (origin(Split::depth) + start) / kScaleBlock;
    end = least((block + 1) * kScaleBlock - origin(Split::depth), g.a.cols);
    Patch part{patch.row, patch.col, {}};
    accumulate(g, top, left, start, end, part);
    for (int i = 0; i < kPatch && patch.row + i < g.out.rows; ++i) {
      for (int j = 0; j < kPatch && patch.col + j < g.out.cols; ++j) {
        const float scale =
            load(scale_a, origin(Split::rows) + patch.row + i, block) *
            load(scale_b, block, (origin(Split::cols) + patch.col + j) / kScaleBlock);
        patch.sums[i][j] += part.sums[i][j] * scale;
      }
    }
  }
}

KCTS_KERNEL void scaled_grouped_mm_blockwise_kernel(const Args args) {
  for_each_tile(
      args.product,
      [&](const GroupOperands& g, int64_t top, int64_t left, Patch& patch) {
        accumulate_blocks(args, g, top, left, patch);
      },
      unscaled);
}
KCTS_EXPORT(scaled_grouped_mm_blockwise_kernel);

}  // namespace kcts::kernels::scaled_grouped_mm
