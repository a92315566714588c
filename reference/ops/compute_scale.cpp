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
                                            .block = "tensor",
                                            .quantizes = false})};
}

Answers reference(const Call& call) {
  const Tensor& amax = call.input("amax");
  const Recipe recipe(call.attributes);
  const auto groups = std::make_shared<const QuantizedGroups>(
      recipe, Unquantized{amax.reshaped({amax.size(), 1}), "row"}, std::nullopt,
      observed(call, "scale_inv", amax.shape()));
  const auto answer = [&](const char* name, bool multiplies) {
    const bool is_working = multiplies == (recipe.formula == Recipe::Formula::multiply);
    Answer scales{name, Tensor(DType::f32, amax.shape(), [=](Index i) {
                    // With no formula, the two need only agree with each other.
                    const float returned = groups->actual_scale(i).value_or(0);
                    if (multiplies && !groups->is_exact() && std::isnormal(returned))
                      return encode(DType::f32, 1.0F / returned);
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
