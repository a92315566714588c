#include "reference/quantizers/groups.hpp"

namespace kcts {
namespace {

Operand scales_operand(const char* name, const char* shape, const char* meaning) {
  return Operand{name, shape, "scale_type", meaning}.optional().sized_by_reference();
}

Signature signature() {
  std::vector<Attribute> attributes =
      Recipe::attributes({.formulas = {"multiply"},
                          .released = {"epsilon", "pow2", "input_dtype", "max"},
                          .non_finite = "unit_scale"});
  attributes.insert(
      attributes.end(),
      {Attribute::choice("block", {"1x128", "128x128"}, "what shares a scale, as H x W")
           .gaining({"1x16", "1x32", "1x64", "1x256", "16x16", "32x32", "64x64", "256x256",
                     "tensor", "static"}),
       Attribute::choice("outputs", {"both", "plain", "transposed"}, "which pairs are given"),
       scale_type_attribute()});
  return {
      .name = "quantize_blockwise",
      .summary = "Quantizes a matrix and its transpose to FP8, with a scale for each block.",
      .inputs = {{"x", "[R, C]", kWideFloats, "the values"}, given_scale_operand()},
      .outputs = {Operand{"q", "[R, C]", "format", "x times its scales"}.optional(),
                  scales_operand("scale_inv", "[ceil(R/H), ceil(C/W)]", "1 / each scale"),
                  Operand{"q_t", "[C, R]", "format", "q of the transpose"}.optional(),
                  scales_operand("scale_inv_t", "[ceil(C/H), ceil(R/W)]", "its inverse scales")},
      .attributes = attributes};
}

Answers reference(const Call& call) {
  const std::string& block = call.attributes.word("block");
  Answers answers;
  const auto quantize = [&](const Tensor& x, const std::string& suffix) {
    const Grouping grouping(x.shape(), block);
    for (Answer& answer :
         quantized_answers(call, {x, block}, {grouping.down, grouping.across}, suffix)) {
      answer.optional_set = "q" + suffix;
      answers.push_back(answer);
    }
  };
  const std::string& outputs = call.attributes.word("outputs");
  if (outputs != "transposed") quantize(call.input("x"), "");
  if (outputs != "plain") quantize(call.input("x").transposed(), "_t");
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
