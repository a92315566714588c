#include "reference/products/product_answer.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "grouped_mm",
          .summary = "Multiplies groups of matrices whose sizes differ along one axis.",
          .inputs = {{"a", "[M, K] | [G, M, K]", kWideFloats, "the left matrices"},
                     {"b", "[G, K, N] | [K, N]", "a", "the right matrices"},
                     Operand{"offsets", "[G]", kIndexTypes,
                             "each group's end; absent if a and b have rank 3"}
                         .optional()},
          .outputs = {{"out", "[M, N] | [G, M, N]", "a", "the products"}}};
}

Answers reference(const Call& call) {
  return {product_answer("out", call.input("a").dtype(), GroupedProduct(call))};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
