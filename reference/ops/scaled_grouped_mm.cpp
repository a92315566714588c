#include "reference/grouped_product.hpp"

namespace kcts {
namespace {

/// One scale for each of an operand's `lines` (rows of a, columns of b) in each group.
Shape scale_shape(const Tensor& operand, bool split, Index groups, Index lines) {
  if (split) return {lines};
  return operand.rank() == 3 ? Shape{groups, lines} : Shape{element_count({groups, lines})};
}

Answers reference(const Call& call) {
  const GroupedProduct product(call, kFp8);
  require(is_fnuz(product.a().dtype()) == is_fnuz(product.b().dtype()),
          "'a' is {} and 'b' is {}: both must be OCP, or both FNUZ", name_of(product.a().dtype()),
          name_of(product.b().dtype()));
  const Tensor& scale_a =
      call.input("scale_a", {DType::f32},
                 scale_shape(product.a(), product.splits_rows(), product.groups(), product.rows()));
  const Tensor& scale_b =
      call.input("scale_b", {DType::f32},
                 scale_shape(product.b(), product.splits_cols(), product.groups(), product.cols()));

  const Index a_stride = product.splits_rows() ? 0 : product.rows();
  const Index b_stride = product.splits_cols() ? 0 : product.cols();
  return {product.answer("out", DType::bf16, [=](Sum& sum, const GroupedProduct::Position& at) {
    sum.scale_by(scale_a.value(at.group * a_stride + at.row));
    sum.scale_by(scale_b.value(at.group * b_stride + at.col));
  })};
}

const Registration<Op> registration({.name = "scaled_grouped_mm",
                                     .summary = "a, b, scale_a, scale_b, offsets -> out",
                                     .attributes = {Attribute::choice("accumulate",
                                                                      {"precise", "fast"})},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
