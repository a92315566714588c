#include <cmath>

#include "reference/contracts/op.hpp"
#include "reference/ops/shared/scale.hpp"

namespace kcts {

// The order of these steps is that of TransformerEngine's recipe_common.cuh. All are in f32.
float ScaleRecipe::scale(float amax) const {
  if (amax < epsilon_) amax = epsilon_;
  if (amax == 0 || !std::isfinite(amax)) return 1;
  float scale = max_ / amax;
  if (std::isinf(scale)) scale = instead_of_infinity_;
  if (pow2_) scale = std::bit_cast<float>(std::bit_cast<uint32_t>(scale) & 0xFF800000U);
  return scale;
}

std::vector<Attribute> ScaleRecipe::attributes() {
  return {
      Attribute::dtype("format", kFp8, "the type to quantize to"),
      Attribute::real("epsilon", "0", "a floor on amax"),
      Attribute::flag("pow2", "round scales down to powers of two"),
      Attribute::dtype("input_dtype", kWideFloats, "its largest value replaces an infinite scale"),
      Attribute::real("max", "0", "what amax is scaled to; 0 for the format's largest value")};
}

ScaleRecipe::ScaleRecipe(const Attributes& attributes)
    : format_(attributes.dtype("format")),
      epsilon_(static_cast<float>(attributes.real("epsilon"))),
      max_(static_cast<float>(attributes.real("max"))),
      instead_of_infinity_(static_cast<float>(max_finite(attributes.dtype("input_dtype")))),
      pow2_(attributes.flag("pow2")) {
  require(std::isfinite(epsilon_) && std::isfinite(max_), "epsilon and max must fit in f32");
  if (max_ == 0) max_ = static_cast<float>(max_finite(format_));
}

namespace {

Signature signature() {
  return {.name = "compute_scale",
          .summary = "Turns largest magnitudes into scales for FP8.",
          .inputs = {{"amax", "[...]", DType::f32, "largest magnitudes"}},
          .outputs = {{"scale", "[...]", DType::f32, "max / amax"},
                      {"scale_inv", "[...]", DType::f32, "1 / scale"}},
          .attributes = ScaleRecipe::attributes()};
}

Answers reference(const Call& call) {
  const Tensor& amax = call.input("amax");
  const ScaleRecipe recipe(call.attributes);
  const auto scale = [=](Index i) { return recipe.scale(static_cast<float>(amax.value(i))); };
  return {
      {"scale", {DType::f32, amax.shape(), [=](Index i) { return encode(DType::f32, scale(i)); }}},
      {"scale_inv",
       {DType::f32, amax.shape(), [=](Index i) { return encode(DType::f32, 1.0F / scale(i)); }}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
