#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "quantize_rowwise",
          .summary = "Quantizes to FP8, with a scale for each row.",
          .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
          .outputs = {{"q", "[..., C]", "format", "x, scaled"},
                      {"scale_inv", "[...]", DType::f32, "what restores each row"}},
          .attributes = {
              Attribute::dtype("format", kFp8, "the type of q"),
              Attribute::choice("recipe", {"multiply", "divide"}, "how the scale is applied"),
              Attribute::real("amax_cap", "0", "a ceiling on amax; 0 for none")}};
}

/// FBGEMM's two ways to scale a row. Every step is in f32.
struct Recipe {
  bool multiplies;
  float max;
  float cap;

  [[nodiscard]] float scale(float amax) const {
    if (multiplies) return max / std::min(std::max(amax, 1e-12F), cap);
    return std::max(std::min(amax, cap) / max, 1.0F / (512 * max));
  }
  [[nodiscard]] float apply(float x, float scale) const {
    return multiplies ? x * scale : x / scale;
  }
  [[nodiscard]] float scale_inv(float scale) const { return multiplies ? 1.0F / scale : scale; }
};

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType format = call.attributes.dtype("format");
  const double given_cap = call.attributes.real("amax_cap");
  const auto cap = static_cast<float>(given_cap);
  require(std::isfinite(cap) && (cap > 0 || given_cap == 0), "amax_cap must fit in f32");
  const Recipe recipe{call.attributes.word("recipe") == "multiply",
                      static_cast<float>(max_finite(format)),
                      cap > 0 ? cap : std::numeric_limits<float>::infinity()};

  const Index cols = x.shape().back();
  const Tensor scales = memoized_f32({x.shape().begin(), x.shape().end() - 1}, [=](Index row) {
    return recipe.scale(amax_of(x, {row * cols, cols}, Nans::drop));
  });
  const auto scale = [=](Index row) { return static_cast<float>(scales.value(row)); };
  const Tensor scale_inv(DType::f32, scales.shape(), [=](Index row) {
    return encode(DType::f32, recipe.scale_inv(scale(row)));
  });
  const Tensor q(format, x.shape(), [=](Index i) {
    return encode(format, recipe.apply(static_cast<float>(x.value(i)), scale(i / cols)),
                  Saturation::all);
  });
  return {{"scale_inv", scale_inv}, {"q", q}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
