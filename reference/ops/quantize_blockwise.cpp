#include "reference/ops/shared/blocks.hpp"
#include "reference/ops/shared/scale.hpp"
#include "reference/tensors/memo.hpp"

namespace kcts {
namespace {

Signature signature() {
  std::vector<Attribute> attributes = ScaleRecipe::attributes();
  attributes.push_back(Attribute::choice("block", {"1x128", "128x128"}, "what shares a scale"));
  attributes.push_back(
      Attribute::choice("outputs", {"both", "plain", "transposed"}, "which pairs are given"));
  return {.name = "quantize_blockwise",
          .summary = "Quantizes a matrix and its transpose to FP8, with a scale for each block.",
          .inputs = {{"x", "[R, C]", kWideFloats, "the values"}},
          .outputs = {Operand{"q", "[R, C]", "format", "x times its scales"}.optional(),
                      Operand{"scale_inv", "[R, ceil(C/128)] | [ceil(R/128), ceil(C/128)]",
                              DType::f32, "1 / each scale"}
                          .optional(),
                      Operand{"q_t", "[C, R]", "format", "q of the transpose"}.optional(),
                      Operand{"scale_inv_t", "[C, ceil(R/128)] | [ceil(C/128), ceil(R/128)]",
                              DType::f32, "its inverse scales"}
                          .optional()},
          .attributes = attributes};
}

constexpr Index kBlock = 128;

/// The maximum drops NaN, as TransformerEngine's does. So a block of zeros or of NaNs has amax 0
/// and a block with an infinity has amax infinity, and compute_scale says what follows.
float block_amax(const Tensor& x, Index first_row, Index block_rows, Index first_col) {
  const Index cols = x.dim(1);
  const Index width = std::min(kBlock, cols - first_col);
  float amax = 0;
  for (Index row = first_row; row < std::min(first_row + block_rows, x.dim(0)); ++row) {
    amax = std::max(amax, amax_of(x, {row * cols + first_col, width}, Nans::drop));
  }
  return amax;
}

void quantize(const Tensor& x, const Attributes& attributes, const std::string& suffix,
              Answers& answers) {
  const ScaleRecipe recipe(attributes);
  const Index block_rows = attributes.word("block") == "1x128" ? 1 : kBlock;
  const Index cols = x.dim(1);
  const Index across = ceil_div(cols, kBlock);
  const Tensor scales = memoized_f32({ceil_div(x.dim(0), block_rows), across}, [=](Index block) {
    return recipe.scale(
        block_amax(x, block / across * block_rows, block_rows, block % across * kBlock));
  });
  const auto scale = [=](Index block) { return static_cast<float>(scales.value(block)); };

  const Tensor q(recipe.format(), x.shape(), [=](Index i) {
    const Index block = i / cols / block_rows * across + i % cols / kBlock;
    return encode(recipe.format(), static_cast<float>(x.value(i)) * scale(block), Saturation::all);
  });
  const Tensor scale_inv(DType::f32, scales.shape(),
                         [=](Index block) { return encode(DType::f32, 1.0F / scale(block)); });
  answers.push_back(
      {.name = "scale_inv" + suffix, .value = scale_inv, .optional_set = "q" + suffix});
  answers.push_back({.name = "q" + suffix, .value = q, .optional_set = "q" + suffix});
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const std::string& outputs = call.attributes.word("outputs");
  Answers answers;
  if (outputs != "transposed") quantize(x, call.attributes, "", answers);
  if (outputs != "plain") quantize(x.transposed(), call.attributes, "_t", answers);
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
