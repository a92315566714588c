// What the launchers of the products with scales share.
#pragma once

#include "device/launchers/grouped_product.hpp"
#include "device/launchers/product_scales.hpp"
#include "device/launchers/swizzle.hpp"

namespace kcts::kernels {

/// A table with these steps from one group, and from one line, to the next.
static inline LineTable table_of(View view, int64_t group_stride, int64_t line_stride) {
  view.batch_stride = group_stride;
  view.row_stride = line_stride;
  view.col_stride = 0;
  return {{view, 0, 0, Swizzle::none}, 1, 0};
}

/// The scales of MX or NVFP4.
static inline Scaling micro_scaling(Host& host, const Product& p) {
  const int64_t block = host.view("scale_a").type == Type::e4m3fn ? 16 : 32;
  const auto table = [&](const char* name, const char* operand, int64_t lines) -> LineTable {
    if (host.is("swizzle", "none")) return {{host.view(name), 0, 0, Swizzle::none}, 1, 0};
    const int64_t matrices = host.view(operand).batches;
    BlockScales scales = block_scales(host, name, matrices * lines, ceil_div(depth_of(p.a), block));
    scales.view.batch_stride = 0;
    return {scales, 1, host.rank(operand) == 3 ? lines : 0};
  };
  return {table("scale_a", "a", p.out.rows), table("scale_b", "b", p.out.cols), block};
}

/// `of_sums(name, operand, lines)` gives the table of an operand whose scales are not for blocks.
template <class OfSums>
static inline ScaledProduct scaled_product_of(Host& host, const Product& p, bool has_block_ranks,
                                              OfSums of_sums) {
  const View of_a = host.view("scale_a");
  Scaling scaling = {};
  if (of_a.type != Type::f32) {
    scaling = micro_scaling(host, p);
  } else if (has_block_ranks) {
    scaling = block_scaling(host, of_a, transposed(host.view("scale_b")), p.a.cols, p.out.cols);
  }
  if (scaling.block == 0)
    scaling = {of_sums("scale_a", "a", p.out.rows), of_sums("scale_b", "b", p.out.cols), 0};
  const View alpha = host.view("alpha");
  const View bias = host.view("bias");
  return {p, scaling, table_of(alpha, alpha.cols > 1 ? alpha.col_stride : 0, 0),
          table_of(bias, bias.rows > 1 ? bias.row_stride : 0, bias.col_stride)};
}

}  // namespace kcts::kernels
