#include "reference/quantizers/groups.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "compute_scale",
          .summary = "Turns largest magnitudes into scales for FP8.",
          .inputs = {{"amax", "[...]", DType::f32, "largest magnitudes"}},
          .outputs = {{"scale", "[...]", DType::f32, "max / amax"},
                      {"scale_inv", "[...]", DType::f32, "1 / scale"}},
          .attributes = Recipe::attributes({.formulas = {"multiply"},
                                            .released = {"epsilon", "pow2", "input_dtype", "max"},
                                            .non_finite = "unit_scale",
                                            .block = "tensor"})};
}

Answers reference(const Call& call) {
  const Tensor& amax = call.input("amax");
  const Recipe recipe(call.attributes);
  const auto groups = std::make_shared<const QuantizedGroups>(
      recipe, Unquantized{amax.reshaped({amax.size(), 1}), "row"}, std::nullopt, std::nullopt);
  const auto answer = [&](const char* name, bool multiplies) {
    const bool is_working = multiplies == (recipe.formula == Recipe::Formula::multiply);
    Answer scales{name, Tensor(DType::f32, amax.shape(), [=](Index i) {
                    const float scale = recipe.working_scale(static_cast<float>(amax.value(i)));
                    return encode(DType::f32, is_working ? scale : 1.0F / scale);
                  })};
    if (recipe.non_finite == Recipe::NonFinite::unspecified)
      scales.is_unspecified = [=](Index i) { return !std::isfinite(amax.value(i)); };
    return groups->is_exact() ? scales : with_latitude(scales, {GroupScales{groups, multiplies}});
  };
  return {answer("scale", true), answer("scale_inv", false)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
