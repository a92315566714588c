// The tiled product in all its scalings. A block's terms are added in f32, and then scaled.
#pragma once

#include "device/interface/scaled_product.hpp"
#include "device/kernels/grouped_product.cuh"
#include "device/kernels/mx.cuh"

namespace kcts::kernels {

static __device__ inline float look_up(const LineTable& table, int64_t group, int64_t line,
                                       int64_t block, float if_absent = 1) {
  BlockScales numbers = table.numbers;
  if (numbers.view.bytes == 0) return if_absent;
  numbers.view = batch_of(numbers.view, group);
  const View one = scale_at(numbers, group * table.group_rows + line / table.sharing, block);
  const uint32_t bits = load_bits(one, 0, 0);
  if (one.type == Type::e8m0 || one.type == Type::u8) return from_e8m0(bits);
  return to_float(one.type, bits);
}

/// One group's rows of a, or columns of b, as the rows of `view`.
struct ScaledLines {
  View view;
  int64_t rows;
  int64_t first;  // the number that the first has among the scales
};

static __device__ __forceinline__ float load_element(const ScaledLines& lines, int64_t line,
                                                     int64_t k) {
  if (!is_packed(lines.view.type)) return load(lines.view, line, k);
  return from_e2m1(load_bits(lines.view, line, k / 2) >> (k % 2 * 4));
}

static __device__ __forceinline__ int64_t scale_line(const ScaledLines& lines, int64_t line) {
  return lines.first + line;
}

/// The terms [first_k, end_k) of one group's sums, which count from the start of the operands.
struct Terms {
  int64_t group;
  int64_t first_k;
  int64_t end_k;
};

/// Adds `part`, times the scales of one block, to `patch`.
template <class Rows>
static __device__ __forceinline__ void promote(const Rows& a, const ScaledLines& b,
                                               const Scaling& scaling, int64_t group, int64_t block,
                                               const Patch& part, Patch& patch) {
  if (patch.row >= a.rows || patch.col >= b.rows) return;
  float of_cols[kPatch] = {};
  for (int j = 0; j < kPatch && patch.col + j < b.rows; ++j)
    of_cols[j] = look_up(scaling.of_b, group, scale_line(b, patch.col + j), block);
  for (int i = 0; i < kPatch && patch.row + i < a.rows; ++i) {
    const int64_t line = scale_line(a, patch.row + i);
    const float of_row = line < 0 ? 0 : look_up(scaling.of_a, group, line, block);
    for (int j = 0; j < kPatch; ++j) patch.sums[i][j] += part.sums[i][j] * (of_row * of_cols[j]);
  }
}

/// Adds the scaled terms to this thread's patch of the tile at (top, left). Blocks tile the whole
/// operands, so a group's first and last may be partial.
template <class Rows>
static __device__ inline void accumulate_scaled(const Rows& a, const ScaledLines& b,
                                                const Scaling& scaling, const Terms& terms,
                                                int64_t top, int64_t left, Patch& patch) {
  const int64_t length = scaling.block == 0 ? terms.end_k : scaling.block;
  for (int64_t start = terms.first_k, end = 0; start < terms.end_k; start = end) {
    const int64_t block = start / length;
    end = least((block + 1) * length, terms.end_k);
    Patch part{patch.row, patch.col, {}};
    accumulate_lines(a, b, top, left, start, end, part);
    promote(a, b, scaling, terms.group, block, part, patch);
  }
}

static __device__ inline void multiply_scaled(const ScaledProduct& args) {
  const Product& p = args.product;
  const bool splits_depth = p.split == Split::depth;
  const auto origin = [&](const GroupOperands& g, Split split) {
    return p.split == split ? g.first : 0;
  };
  const auto terms_of = [&](const GroupOperands& g) {
    const int64_t first = origin(g, Split::depth);
    return Terms{g.group, first, splits_depth ? first + g.a.cols : depth_of(p.a)};
  };
  for_each_tile(
      p,
      [&](const GroupOperands& g, int64_t top, int64_t left, Patch& patch) {
        // A group may start inside a byte, so k is never folded into the address.
        const ScaledLines a{splits_depth ? p.a : g.a, g.out.rows, origin(g, Split::rows)};
        const ScaledLines b{transposed(splits_depth ? p.b : g.b), g.out.cols,
                            origin(g, Split::cols)};
        accumulate_scaled(a, b, args.scaling, terms_of(g), top, left, patch);
      },
      [&](const GroupOperands& g, int64_t /*row*/, int64_t col, float sum) {
        const float scaled = g.a.cols == 0 ? 0 : __fmul_rn(sum, look_up(args.alpha, g.group, 0, 0));
        return scaled + look_up(args.bias, g.group, origin(g, Split::cols) + col, 0, 0);
      });
}

}  // namespace kcts::kernels
