#include "reference/products/product_answer.hpp"
#include "reference/products/scaling.hpp"

namespace kcts {
namespace {

Signature signature() {
  std::vector<Attribute> attributes = scaling_attributes();
  attributes.insert(attributes.begin(),
                    Attribute::choice("accumulate", {"precise", "fast"},
                                      "whether sums move to f32 every 128 terms"));
  return {
      .name = "scaled_mm",
      .summary = "Multiplies two FP8 or FP4 matrices that have scales, and adds a bias.",
      .inputs = {{"a", "[M, K]", kScaledElements, "the left matrix; u8 is packed e2m1"},
                 {"b", "[K, N] | [2*K, N] | [ceil(K/2), N]", kScaledElements,
                  "the right matrix, likewise"},
                 Operand{"scale_a", "[] | [M] | [1, 1] | [M, 1] | [M, ceil(K/128)] | [M, S] | [P]",
                         kProductScales, "for the matrix, its rows, or blocks of them"}
                     .sized_by_reference(),
                 Operand{"scale_b",
                         "[] | [N] | [1, N] | [ceil(K/128), ceil(N/128)] | [S, N] | [N, S] | "
                         "[T, U] | [Q]",
                         kProductScales, "for the matrix, its columns, or blocks"}
                     .sized_by_reference(),
                 Operand{"alpha", "[] | [1]", DType::f32, "NVFP4's global factor"}.optional(),
                 Operand{"bias", "[N]", kWideFloats, "added to each row"}.optional()},
      .outputs = {{"out", "[M, N]", "to", "the scaled product"}},
      .attributes = attributes};
}

Answers reference(const Call& call) {
  const GroupedProduct product = scaled_dense_product(call);
  return {product_answer("out", call.attributes.dtype("to"), product,
                         Shape{product.rows(), product.cols()})};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
