#include "reference/ops/shared/rows.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "moe_unpermute",
      .summary = "Adds up the rows that each token's experts gave, with their weights.",
      .inputs = {{"permuted", "[P, H]", kWideFloats, "the rows, sorted by expert"},
                 {"inverse", "[M, K]", kIndexTypes, "the row of each entry, or -1 to drop it"},
                 Operand{"weights", "[M, K]", DType::f32, "each entry's weight; else 1"}.optional(),
                 Operand{"offsets", "[E+1]", kIndexTypes, "rows from the last one on are dropped"}
                     .optional()},
      .outputs = {{"y", "[M, H]", "permuted", "the sum for each token"}},
      .attributes = {
          accumulate_attribute(),
          Attribute::flag("round_products",
                          "each weight, and then its product, rounds to the rows' type")}};
}

void require_rows(const Tensor& inverse, Index rows) {
  for (Index i = 0; !inverse.is_known_below(rows) && i < inverse.size(); ++i) {
    const Index row = inverse.integer(i);
    require(row >= -1 && row < rows,
            "inverse[{},{}] = {} is out of range: there are {} rows, and -1 drops an entry",
            i / inverse.dim(1), i % inverse.dim(1), row, rows);
  }
}

Answers reference(const Call& call) {
  const Tensor& permuted = call.input("permuted");
  const Tensor& inverse = call.input("inverse");
  require_rows(inverse, permuted.dim(0));
  const Index kept = call.has("offsets")
                         ? boundaries_of(call.input("offsets"), "offsets", permuted.dim(0)).back()
                         : permuted.dim(0);
  const auto weights = call.has("weights") ? std::optional(call.input("weights")) : std::nullopt;
  const DType dtype = permuted.dtype();
  // In f32 that rounding is the multiplication's own, which a kernel may fuse with the addition.
  const bool rounds = call.attributes.flag("round_products") && dtype != DType::f32;
  const auto weighted = [=](double value, Index entry) {
    if (!weights) return value;
    const double weight = weights->value(entry);
    return rounds ? round_to(dtype, value * round_to(dtype, weight)) : value * weight;
  };

  const Index width = permuted.dim(1);
  Addends addends = addends_from([=, topk = inverse.dim(1)](Index i, auto visit) {
    const Index token = i / width;
    for (Index entry = token * topk; entry < (token + 1) * topk; ++entry) {
      const Index row = inverse.integer(entry);
      if (row >= 0 && row < kept) visit(weighted(permuted.value(row * width + i % width), entry));
    }
  });
  addends.multiplications = weights && !rounds ? 1 : 0;
  addends.parts = Parts::rows(width);
  return {summed_answer("y", dtype, {inverse.dim(0), width}, addends)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
