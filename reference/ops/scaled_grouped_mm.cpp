#include "reference/products/product_answer.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "scaled_grouped_mm",
      .summary = "Multiplies groups of FP8 matrices, with scales for rows or for blocks.",
      .inputs =
          {{"a", "[M, K] | [G, M, K]", kFp8, "the left matrices"},
           {"b", "[G, K, N] | [K, N]", kFp8, "the right matrices"},
           Operand{"offsets", "[G]", kIndexTypes, "each group's end; absent if a and b have rank 3"}
               .optional(),
           Operand{"scale_a", "[M] | [G*M] | [G, M] | [M, ceil(K/128)] | [G, M, ceil(K/128)]",
                   DType::f32, "for rows, or for blocks of 1x128"}
               .sized_by_reference(),
           Operand{
               "scale_b",
               "[N] | [G*N] | [G, N] | [ceil(K/128), ceil(N/128)] | [G, ceil(K/128), ceil(N/128)]",
               DType::f32, "for columns, or for blocks of 128x128"}
               .sized_by_reference()},
      .outputs = {{"out", "[M, N] | [G, M, N]", DType::bf16, "the scaled products"}},
      .attributes = {Attribute::choice("accumulate", {"precise", "fast"},
                                       "whether sums move to f32 every 128 terms")}};
}

/// One scale for each of an operand's `lines` (rows of a, columns of b) in each group.
Shape scale_shape(const Tensor& operand, bool split, Index groups, Index lines) {
  if (split) return {lines};
  return operand.rank() == 3 ? Shape{groups, lines} : Shape{element_count({groups, lines})};
}

Answer rowwise(const Call& call, GroupedProduct product) {
  const Tensor& scale_a = call.input("scale_a");
  const Tensor& scale_b = call.input("scale_b");
  require_shape(
      scale_a, "scale_a",
      scale_shape(product.a().tensor, product.splits_rows(), product.groups(), product.rows()));
  require_shape(
      scale_b, "scale_b",
      scale_shape(product.b().tensor, product.splits_cols(), product.groups(), product.cols()));
  product.scale_sums(scale_a, scale_b);
  return product_answer("out", DType::bf16, product);
}

/// Blocks of 1x128 tile the whole of a, and blocks of 128x128 the whole of b, as quantize_blockwise
/// makes them. So a group can start or end inside a block.
Answer blockwise(const Call& call, GroupedProduct product) {
  const Index deep = ceil_div(product.a().tensor.shape().back(), kScaleBlock);
  const Index across = ceil_div(product.cols(), kScaleBlock);
  Shape a_shape = product.a().tensor.shape();
  a_shape.back() = deep;
  Shape b_shape = {deep, across};
  if (product.b().tensor.rank() == 3) b_shape.insert(b_shape.begin(), product.groups());
  const Tensor& scale_a = call.input("scale_a");
  const Tensor& scale_b = call.input("scale_b");
  require(
      scale_a.shape() == a_shape && scale_b.shape() == b_shape,
      "'scale_a' has the rank of 'a', so the scales are blockwise and must have shapes {} and {}, "
      "not {} and {}",
      to_string(a_shape), to_string(b_shape), to_string(scale_a.shape()),
      to_string(scale_b.shape()));

  const Index a_stride = scale_a.rank() == 3 ? scale_a.row_size() : 0;
  const Index b_stride = scale_b.rank() == 3 ? scale_b.row_size() : 0;
  product.scale_terms(
      [=](Index group, Index row, Index block) {
        return scale_a.value(group * a_stride + row * deep + block);
      },
      [=](Index group, Index col, Index block) {
        return scale_b.value(group * b_stride + block * across + col / kScaleBlock);
      });
  return product_answer("out", DType::bf16, product);
}

Answers reference(const Call& call) {
  const GroupedProduct product(call);
  require_one_flavour(call, "a", "b");
  const bool in_blocks = call.input("scale_a").rank() == product.a().tensor.rank();
  return {in_blocks ? blockwise(call, product) : rowwise(call, product)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
