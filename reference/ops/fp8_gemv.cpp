#include "reference/products/product_answer.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "fp8_gemv",
          .summary = "Multiplies a few FP8 rows by a matrix of FP8 weights.",
          .inputs = {{"x", "[M, K]", kFp8, "at most 4 rows"},
                     {"w", "[N, K]", kFp8, "the weights"},
                     {"x_scale", "[M] | [M, 1]", DType::f32, "for each row of x"},
                     {"w_scale", "[N] | [N, 1]", DType::f32, "for each row of w"}},
          .outputs = {{"out", "[M, N]", DType::bf16, "the scaled product"}}};
}

constexpr Index kMostRows = 4;

GroupedProduct::Factor by_row(const Tensor& scales) {
  return [scales](Index, Index row, Index) { return scales.value(row); };
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const Tensor& w = call.input("w");
  require_one_flavour(call, "x", "w");
  require(x.dim(0) <= kMostRows, "'x' has {} rows, but may have at most {}", x.dim(0), kMostRows);

  const Tensor one_group = Tensor::of_integers(DType::i64, {x.dim(0)});
  const Tensor b = w.transposed().reshaped({1, w.dim(1), w.dim(0)});
  GroupedProduct product({{{"a", x}, {"b", b}, {"offsets", one_group}}, {}});
  // FBGEMM scales each thread's partial sum before it adds them up.
  product.scale_terms(by_row(call.input("x_scale")), by_row(call.input("w_scale")));
  return {product_answer("out", DType::bf16, product)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
