#include <algorithm>

#include "reference/ops/shared/blocks.hpp"
#include "reference/quantizers/swizzle.hpp"

namespace kcts {
namespace {

Attribute preset_attribute() {
  Attribute preset =
      Attribute::choice("preset", {"default", "torchao", "transformer_engine", "aiter"},
                        "a library's own rounding")
          .opt_in();
  preset.implies = [](const Settings& stated) -> Settings {
    if (stated.at("preset") == "aiter") return {{"scale_rounding", "even"}};
    if (stated.at("preset") != "transformer_engine") return {};
    return {{"scale_rounding", "ceil"}, {"amax_nan", "drop"}};
  };
  return preset;
}

Signature signature() {
  Attribute rounding = Attribute::choice("scale_rounding", {"floor", "ceil"},
                                         "as OCP MX, as TransformerEngine, or as AITER")
                           .gaining({"even"});
  Attribute nans =
      Attribute::choice("amax_nan", {"keep", "drop"}, "whether a NaN makes the scale NaN").opt_in();
  rounding.yields_to_preset = nans.yields_to_preset = true;
  return {.name = "quantize_mx",
          .summary = "Quantizes to an MX format, with a power of two for each 32 elements.",
          .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
          .outputs = {{"q", "[..., C] | [..., ceil(C/2)]", "format", "x / scale; e2m1 is packed"},
                      {"scale", "[..., ceil(C/32)] | " + swizzled_shapes("...", "C", kMxBlock),
                       DType::e8m0, "one for each block"}},
          .attributes = {Attribute::dtype("format", kMxFormats, "the type of q"), rounding, nans,
                         preset_attribute(), Swizzle::attribute().opt_in()}};
}

/// A block of zeros has the least scale, and a block with an infinity the largest.
int exponent_for(float amax, DType format, Rounding rounding) {
  if (std::isinf(amax)) return kMxBias;
  const double max = max_finite(format);
  const bool ceil = rounding == Rounding::away_from_zero;
  const float ratio = ceil ? amax * (1.0F / static_cast<float>(max)) : amax;
  if (ratio == 0) return -kMxBias;
  const int below = std::ilogb(ratio);
  const double significand = ratio / power_of_two(below);
  if (ceil) return std::max(below + (significand > 1 ? 1 : 0), -kMxBias);
  // `even` first rounds amax to the precision of the elements.
  const bool carries = rounding == Rounding::nearest_even &&
                       significand >= 2 - power_of_two(-format_of(format).mantissa_bits - 1);
  return std::max(below + (carries ? 1 : 0) - std::ilogb(max), -kMxBias);
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType format = call.attributes.dtype("format");
  const std::string& word = call.attributes.word("scale_rounding");
  const Rounding rounding = word == "floor"  ? Rounding::toward_zero
                            : word == "ceil" ? Rounding::away_from_zero
                                             : Rounding::nearest_even;
  const Nans nans = call.attributes.word("amax_nan") == "drop" ? Nans::drop : Nans::keep;
  const MxBlocks blocks(x, [=](float amax) { return exponent_for(amax, format, rounding); }, nans);

  const Index packed = format == DType::e2m1 ? 2 : 1;  // the even element is in the low nibble
  const Index bytes = ceil_div(x.shape().back(), packed);
  const Tensor q(format, with_last(x.shape(), bytes), [=](Index i) {
    const auto code = [&](Index col) {
      return encode(format, blocks.scaled(i / bytes, col), Saturation::all);
    };
    const Index col = i % bytes * packed;
    return packed == 1 ? code(col) : code(col) | code(col + 1) << 4;
  });
  // Under a NaN scale every element means NaN, whatever its bits. And e2m1 has no NaN.
  const auto has_no_code = [=](Index i) {
    const Index row = i / bytes;
    const Index col = i % bytes * packed;
    if (nans == Nans::keep) return blocks.is_nan(row, col);
    return packed == 2 &&
           (std::isnan(blocks.scaled(row, col)) || std::isnan(blocks.scaled(row, col + 1)));
  };
  const Answer scale{
      "scale", {DType::e8m0, blocks.scale_shape(), [=](Index i) { return blocks.scale_bits(i); }}};
  return {Swizzle(call.attributes.word("swizzle"), blocks.scale_shape()).applied(scale),
          {.name = "q", .value = q, .is_unspecified = has_no_code}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
