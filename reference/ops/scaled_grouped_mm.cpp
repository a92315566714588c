#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

/// One scale for each of an operand's `lines` (rows of a, columns of b) in each group.
Shape scale_shape(const Tensor& operand, bool split, Index groups, Index lines) {
  if (split) return {lines};
  return operand.rank() == 3 ? Shape{groups, lines} : Shape{element_count({groups, lines})};
}

Answer rowwise(const Call& call, GroupedProduct product) {
  const Tensor& scale_a =
      call.input("scale_a", {DType::f32},
                 scale_shape(product.a(), product.splits_rows(), product.groups(), product.rows()));
  const Tensor& scale_b =
      call.input("scale_b", {DType::f32},
                 scale_shape(product.b(), product.splits_cols(), product.groups(), product.cols()));
  product.scale_sums(scale_a, scale_b);
  return product.answer("out", DType::bf16);
}

/// Blocks of 1x128 tile the whole of a, and blocks of 128x128 the whole of b, as quantize_blockwise
/// makes them. So a group can start or end inside a block.
Answer blockwise(const Call& call, GroupedProduct product) {
  const Index deep = ceil_div(product.a().shape().back(), kScaleBlock);
  const Index across = ceil_div(product.cols(), kScaleBlock);
  Shape a_shape = product.a().shape();
  a_shape.back() = deep;
  Shape b_shape = {deep, across};
  if (product.b().rank() == 3) b_shape.insert(b_shape.begin(), product.groups());
  const Tensor& scale_a = call.input("scale_a", {DType::f32});
  const Tensor& scale_b = call.input("scale_b", {DType::f32});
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
  return product.answer("out", DType::bf16);
}

Answers reference(const Call& call) {
  const GroupedProduct product(call, kFp8);
  require_one_flavour(call, "a", "b");
  const bool in_blocks = call.input("scale_a", {DType::f32}).rank() == product.a().rank();
  return {in_blocks ? blockwise(call, product) : rowwise(call, product)};
}

const Registration<Op> registration({.name = "scaled_grouped_mm",
                                     .summary = "a, b, scale_a, scale_b, offsets -> out",
                                     .attributes = {Attribute::choice("accumulate",
                                                                      {"precise", "fast"})},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
