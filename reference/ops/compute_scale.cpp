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
  return {Attribute::choice("format", names_of(kFp8)), Attribute::real("epsilon", "0"),
          Attribute::choice("pow2", {"false", "true"}),
          Attribute::choice("input_dtype", names_of(kWideFloats)),
          Attribute::real("max", "0")};  // 0 stands for the format's own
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

Answers reference(const Call& call) {
  const Tensor& amax = call.input("amax", {DType::f32});
  const ScaleRecipe recipe(call.attributes);
  const auto scale = [=](Index i) { return recipe.scale(static_cast<float>(amax.value(i))); };
  return {
      {"scale", {DType::f32, amax.shape(), [=](Index i) { return encode(DType::f32, scale(i)); }}},
      {"scale_inv",
       {DType::f32, amax.shape(), [=](Index i) { return encode(DType::f32, 1.0F / scale(i)); }}}};
}

const Registration<Op> registration({.name = "compute_scale",
                                     .summary = "amax -> scale, scale_inv",
                                     .attributes = ScaleRecipe::attributes(),
                                     .reference = reference});

}  // namespace
}  // namespace kcts
