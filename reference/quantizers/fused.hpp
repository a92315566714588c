// What the ops share that compute a tensor and quantize it in one kernel.
#pragma once

#include "reference/ops/shared/blocks.hpp"
#include "reference/quantizers/groups.hpp"

namespace kcts {

/// Adds the quantizer's operands and attributes to those of the formula. `shape` is that of `q`.
inline Signature with_quantizer(Signature signature, const char* shape) {
  signature.inputs.push_back(given_scale_operand());
  signature.outputs.insert(signature.outputs.begin(),
                           {{"q", shape, "format", "the result, scaled"},
                            Operand{"scale_inv", "[..., S] | [1]", "scale_type",
                                    "what restores each of a row's S groups"}
                                .optional()
                                .sized_by_reference()});
  std::vector<Attribute>& attributes = signature.attributes;
  for (const Attribute& attribute : Recipe::attributes({{"any"}, {}, ""}))
    attributes.push_back(attribute);
  attributes.push_back(Attribute::choice(
      "block", {"1x128", "row", "static", "tensor", "1x16", "1x32", "1x64", "1x256"},
      "what shares a scale"));
  attributes.push_back(scale_type_attribute());
  return signature;
}

inline Answers quantized_formula(const Call& call, const Expression& formula, const Shape& shape) {
  const std::string& block = call.attributes.word("block");
  const Shape of_scales =
      block == "tensor" ? Shape{1} : with_last(shape, Grouping(shape, block).across);
  return quantized_answers(call, {formula.tensor(DType::f32, shape), block, formula}, of_scales);
}

}  // namespace kcts
