#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

constexpr Index kMostRows = 4;

/// One scale for each of `rows`, as a vector or a column.
GroupedProduct::Factor row_scales(const Call& call, const std::string& name, Index rows) {
  const Tensor& scales = call.input(name, {DType::f32});
  if (scales.shape() != Shape{rows, 1}) require_shape(scales, name, {rows});
  return [scales](Index, Index row, Index) { return scales.value(row); };
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x", kFp8, 2, 2);
  const Tensor& w = call.input("w", kFp8, 2, 2);
  require_one_flavour(call, "x", "w");
  require(x.dim(0) <= kMostRows, "'x' has {} rows, but may have at most {}", x.dim(0), kMostRows);
  require_shape(w, "w", {w.dim(0), x.dim(1)});

  const Tensor one_group = Tensor::of_integers(DType::i64, {x.dim(0)});
  const Tensor b = w.transposed().reshaped({1, w.dim(1), w.dim(0)});
  GroupedProduct product({{{"a", x}, {"b", b}, {"offsets", one_group}}, {}}, kFp8);
  // FBGEMM scales each thread's partial sum before it adds them up.
  product.scale_terms(row_scales(call, "x_scale", x.dim(0)), row_scales(call, "w_scale", w.dim(0)));
  return {product.answer("out", DType::bf16)};
}

const Registration<Op> registration({.name = "fp8_gemv",
                                     .summary = "x, w, x_scale, w_scale -> out",
                                     .attributes = {},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
