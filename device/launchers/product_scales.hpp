// Reads a product's scaling off the shapes of its f32 scales, for launchers and plug-ins alike.
#pragma once

#include "device/interface/scaled_product.hpp"
#include "device/launchers/op_call.hpp"

namespace kcts::kernels {

static inline bool has_one_element(const View& view) {
  return view.batches * view.rows * view.cols == 1;
}

/// Scales of blocks, with a row for each line of a, and for each line or block of lines of b. The
/// block is 0 if they are not such.
static inline Scaling block_scaling(const OpCall& call, const View& of_a, const View& of_b,
                                    int64_t depth, int64_t cols) {
  const int64_t block = call.integer("scale_block");
  const int64_t deep = ceil_div(depth, block);
  const int64_t sharing = of_b.rows == cols ? 1 : block;
  if (of_a.cols != deep || of_b.cols != deep || of_b.rows != ceil_div(cols, sharing)) return {};
  return {{{of_a, 0, 0, Swizzle::none}, 1, 0}, {{of_b, 0, 0, Swizzle::none}, sharing, 0}, block};
}

/// Whether a call of scaled_grouped_mm has a scale for each row and for each column, and no bias.
static inline bool is_rowwise(const OpCall& call) {
  const View out = call.view("out");
  const int64_t groups = call.has("offsets") ? call.view("offsets").cols : out.batches;
  const auto has_one_each = [&](const char* name, const char* own, const char* other,
                                int64_t lines) {
    const View scales = call.view(name);
    const bool is_split = call.rank(own) < call.rank(other);
    return scales.type == Type::f32 && call.rank(name) + 1 == call.rank(own) &&
           scales.rows * scales.cols == (is_split ? 1 : groups) * lines;
  };
  return !call.has("bias") && has_one_each("scale_a", "a", "b", out.rows) &&
         has_one_each("scale_b", "b", "a", out.cols);
}

/// Whether the f32 scales of a call of scaled_mm have the ranks of those for blocks.
static inline bool may_have_blocks(const OpCall& call) {
  return call.rank("scale_a") == 2 && call.rank("scale_b") == 2 &&
         call.view("scale_a").rows == call.view("a").rows;
}

}  // namespace kcts::kernels
