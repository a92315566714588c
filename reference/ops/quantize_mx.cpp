#include <algorithm>

#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "quantize_mx",
          .summary = "Quantizes to an MX format, with a power of two for each 32 elements.",
          .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
          .outputs = {{"q", "[..., C] | [..., ceil(C/2)]", "format", "x / scale; e2m1 is packed"},
                      {"scale", "[..., ceil(C/32)]", DType::e8m0, "one for each block"}},
          .attributes = {
              Attribute::dtype("format", kMxFormats, "the type of q"),
              Attribute::choice("scale_rounding", {"floor", "ceil"},
                                "as OCP MX, or as TransformerEngine"),
              Attribute::choice("amax_nan", {"keep", "drop"}, "whether a NaN makes the scale NaN")
                  .opt_in()}};
}

/// A block of zeros has the least scale, and a block with an infinity the largest.
int exponent_for(float amax, double max, bool ceil) {
  if (std::isinf(amax)) return kMxBias;
  const float ratio = ceil ? amax * (1.0F / static_cast<float>(max)) : amax;
  if (ratio == 0) return -kMxBias;
  const int below = std::ilogb(ratio);
  const int exponent =
      ceil ? below + (ratio > power_of_two(below) ? 1 : 0) : below - std::ilogb(max);
  return std::max(exponent, -kMxBias);
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType format = call.attributes.dtype("format");
  const bool ceil = call.attributes.word("scale_rounding") == "ceil";
  const Nans nans = call.attributes.word("amax_nan") == "drop" ? Nans::drop : Nans::keep;
  const MxBlocks blocks(
      x, [=](float amax) { return exponent_for(amax, max_finite(format), ceil); }, nans);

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
  return {
      {"scale", {DType::e8m0, blocks.scale_shape(), [=](Index i) { return blocks.scale_bits(i); }}},
      {.name = "q", .value = q, .is_unspecified = has_no_code}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
