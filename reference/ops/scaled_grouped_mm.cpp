#include "reference/products/product_answer.hpp"
#include "reference/products/scaling.hpp"

namespace kcts {
namespace {

Signature signature() {
  std::vector<Attribute> attributes = {Attribute::choice(
      "accumulate", {"precise", "fast"}, "whether sums move to f32 every 128 terms")};
  for (const Attribute& attribute : scaling_attributes()) attributes.push_back(attribute.opt_in());
  return {
      .name = "scaled_grouped_mm",
      .summary = "Multiplies groups of FP8 or FP4 matrices, with scales for rows or for blocks.",
      .inputs =
          {{"a", "[M, K] | [G, M, K]", kScaledElements, "the left matrices; u8 is packed e2m1"},
           {"b", "[G, K, N] | [K, N] | [G, 2*K, N] | [2*K, N] | [G, ceil(K/2), N] | [ceil(K/2), N]",
            kScaledElements, "the right matrices, likewise"},
           Operand{"offsets", "[G]", kIndexTypes, "each group's end; absent if a and b have rank 3"}
               .optional(),
           Operand{"scale_a",
                   "[M] | [G*M] | [G, M] | [M, ceil(K/128)] | [G, M, ceil(K/128)] | [M, S] | "
                   "[G, M, S] | [] | [G] | [P]",
                   kProductScales, "for rows, for blocks of them, or for whole matrices"}
               .sized_by_reference(),
           Operand{"scale_b",
                   "[N] | [G*N] | [G, N] | [ceil(K/128), ceil(N/128)] | "
                   "[G, ceil(K/128), ceil(N/128)] | [T, U] | [G, T, U] | [] | [G] | [Q]",
                   kProductScales, "for columns, for blocks, or for whole matrices"}
               .sized_by_reference(),
           Operand{"alpha", "[] | [1] | [G]", DType::f32, "NVFP4's global factor"}.optional(),
           Operand{"bias", "[N] | [G, N]", kWideFloats, "added to each row"}.optional()},
      .outputs = {{"out", "[M, N] | [G, M, N]", "to", "the scaled products"}},
      .attributes = attributes};
}

Answers reference(const Call& call) {
  return {product_answer("out", call.attributes.dtype("to"), scaled_grouped_product(call))};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
