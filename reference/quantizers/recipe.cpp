#include "reference/quantizers/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "reference/numbers/rounding.hpp"
#include "reference/quantizers/presets.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

using Words = std::vector<std::string>;

/// In the order of the enums.
constexpr std::array kFormulas = {"multiply", "divide", "reciprocal", "any"};
constexpr std::array kNonFinite = {"unit_scale", "drop", "keep", "clamp", "unspecified"};

Words without(std::span<const char* const> words, const Words& some) {
  Words all(words.begin(), words.end());
  std::erase_if(all, [&](auto& word) { return std::ranges::count(some, word) > 0; });
  return all;
}

template <class Enum>
Enum one_of(std::span<const char* const> words, const std::string& word) {
  return static_cast<Enum>(std::find(words.begin(), words.end(), word) - words.begin());
}

float in_f32(const Attributes& attributes, const std::string& name) {
  const double given = attributes.real(name);
  const auto narrow = static_cast<float>(given);
  // A cap of 0 means none.
  require(std::isfinite(narrow) && (narrow > 0 || given == 0 || name != "amax_cap"),
          "{} must fit in f32", name);
  return narrow;
}

float with_bits(float value, uint32_t added) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + added) & 0xFF800000U);
}

Attribute formula_attribute(const RecipeUse& use) {
  const bool was_released = std::ranges::count(use.released, "recipe") > 0;
  Attribute formula = Attribute::choice("recipe", use.formulas, "the formula, or any that is right")
                          .gaining(without(kFormulas, use.formulas));
  if (use.quantizes) formula.when_checking = "any";
  return was_released ? formula : formula.opt_in();
}

}  // namespace

std::vector<Attribute> Recipe::attributes(const RecipeUse& use) {
  std::vector<Attribute> all = {Attribute::dtype("format", kFp8, "the type to quantize to"),
                                formula_attribute(use), preset_attribute(use)};
  all[1].yields_to_preset = true;
  const auto add = [&](const Attribute& axis, const Words& samples = {}) {
    const bool was_released = std::ranges::count(use.released, axis.name) > 0;
    all.push_back(was_released ? axis : axis.opt_in(samples));
    all.back().yields_to_preset = true;
  };
  const bool is_fused = use.non_finite.empty();
  add(Attribute::real("epsilon", "0", "a floor on amax"), {"1e-10", "0.1", "3"});
  add(Attribute::real("amax_cap", "0", "a ceiling on amax; 0 for none"), {"0.7", "1200"});
  add(Attribute::real("scale_floor", "0", "a floor on amax / max"), {"1e-10", "0.004"});
  add(Attribute::flag("pow2", "round amax / max up to a power of two"));
  if (use.non_finite == "unit_scale")
    add(Attribute::dtype("input_dtype", kWideFloats,
                         "its largest value replaces an infinite scale"));
  add(Attribute::real("max", "0", "what amax is scaled to; 0 for the format's largest value"),
      {"224", "3"});
  if (is_fused) return all;
  add(Attribute::choice("zero_scale", {"1", "0"}, "the scale of zeros, where no floor gives one"));
  Words choices = without(kNonFinite, {use.non_finite});
  choices.insert(choices.begin(), use.non_finite);
  add(Attribute::choice("non_finite", choices, "what a NaN or an infinity does to its group"));
  return all;
}

Recipe::Recipe(const Attributes& attributes) {
  const auto word_or = [&](const std::string& name, const char* otherwise) {
    return attributes.all().contains(name) ? attributes.word(name) : otherwise;
  };
  format = attributes.dtype("format");
  scale_type = parse_dtype(word_or("scale_type", "f32"));
  formula = one_of<Formula>(kFormulas, attributes.word("recipe"));
  non_finite = formula == Formula::any
                   ? NonFinite::unspecified
                   : one_of<NonFinite>(kNonFinite, word_or("non_finite", "unspecified"));
  max = in_f32(attributes, "max");
  if (max == 0) max = static_cast<float>(max_finite(format));
  amax_floor = in_f32(attributes, "epsilon");
  amax_cap = in_f32(attributes, "amax_cap");
  if (amax_cap == 0) amax_cap = std::numeric_limits<float>::infinity();
  scale_floor = in_f32(attributes, "scale_floor");
  zero_scale = word_or("zero_scale", "1") == "1" ? 1 : 0;
  instead_of_infinity = static_cast<float>(max_finite(parse_dtype(word_or("input_dtype", "f32"))));
  pow2 = attributes.flag("pow2") || scale_type != DType::f32;
}

// With `multiply` and `unit_scale`, these are the steps of TransformerEngine's recipe_common.cuh.
float Recipe::working_scale(float amax) const {
  if (amax < amax_floor) amax = amax_floor;
  if (amax > amax_cap) amax = amax_cap;
  if (non_finite == NonFinite::unit_scale && !std::isfinite(amax)) return 1;
  if (std::isnan(amax)) return amax;
  if (formula != Formula::multiply) {
    const float scale = std::max(amax / max, scale_floor);
    if (scale == 0) return zero_scale;
    return pow2 ? with_bits(scale, 0x7FFFFF) : scale;
  }
  if (amax == 0 && scale_floor == 0) return 1 / zero_scale;
  float scale = std::min(max / amax, 1 / scale_floor);
  if (std::isinf(scale) && non_finite == NonFinite::unit_scale) scale = instead_of_infinity;
  return pow2 ? with_bits(scale, 0) : scale;
}

Bits Recipe::quantized(float x, float scale) const {
  if (converted(scale) == 0 && x == 0 && zero_scale == 0) return encode(format, x);
  float value = formula == Formula::multiply     ? x * scale
                : formula == Formula::reciprocal ? x * (1.0F / scale)
                                                 : x / scale;
  if (std::isnan(value) && non_finite == NonFinite::clamp) value = max;
  // The libraries that multiply leave this to the cast.
  if (formula != Formula::multiply && std::fabs(value) > max) value = std::copysign(max, value);
  return encode(format, value, Saturation::all);
}

}  // namespace kcts
