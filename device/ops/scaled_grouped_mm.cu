#include "device/kernels/grouped_product.cuh"

namespace kcts::kernels::scaled_grouped_mm {

struct Args {
  Product product;
  View scale_a;
  View scale_b;
};

/// The scale of a group's `line` (row of a, or column of b), of which each group has `lines`.
static __device__ __forceinline__ float line_scale(const View& scales, Split split,
                                                   Split splits_lines, const GroupOperands& g,
                                                   int64_t line, int64_t lines) {
  if (split == splits_lines) return load(scales, 0, g.first + line);
  if (split == Split::depth) return load(scales, 0, g.group * lines + line);
  return load(scales, g.group, line);
}

KCTS_KERNEL void scaled_grouped_mm_kernel(const Args args) {
  const Split split = args.product.split;
  for_each_tile(
      args.product, accumulate_all,
      [&](const GroupOperands& g, int64_t row, int64_t col, float sum) {
        const float scale_a = line_scale(args.scale_a, split, Split::rows, g, row, g.out.rows);
        const float scale_b = line_scale(args.scale_b, split, Split::cols, g, col, g.out.cols);
        return g.a.cols == 0 ? 0 : __fmul_rn(scale_b, __fmul_rn(scale_a, sum));
      });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{product_of(host), host.view("scale_a"), host.view("scale_b")};
  KCTS_LAUNCH(host, scaled_grouped_mm_kernel, args, product_grid(host, args.product), {kBlock});
}

KCTS_IMPLEMENT("scaled_grouped_mm", launch);
#endif

}  // namespace kcts::kernels::scaled_grouped_mm
