#include "reference/quantizers/groups.hpp"
#include "reference/quantizers/presets.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// FBGEMM's two ways to scale a row: its Triton kernel's, and its CUDA kernel's.
Settings fbgemm_floor(const Settings& stated) {
  if (stated.at("recipe") == "multiply") return {{"epsilon", "1e-12"}};
  if (stated.at("recipe") != "divide") return {};
  double max = parse_real(stated.at("max"), "max");
  if (max == 0) max = max_finite(parse_dtype(stated.at("format")));
  return {{"scale_floor", fmt::format("{}", least_row_scale(static_cast<float>(max)))}};
}

Signature signature() {
  return {.name = "quantize_rowwise",
          .summary = "Quantizes to FP8, with a scale for each row.",
          .inputs = {{"x", "[..., C]", kWideFloats, "the values"}},
          .outputs = {{"q", "[..., C]", "format", "x, scaled"},
                      {"scale_inv", "[...]", DType::f32, "what restores each row"}},
          .attributes = Recipe::attributes({.formulas = {"multiply", "divide"},
                                            .released = {"recipe", "amax_cap"},
                                            .non_finite = "drop",
                                            .block = "row",
                                            .own = fbgemm_floor})};
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  return quantized_answers(call, {x, "row"}, {x.shape().begin(), x.shape().end() - 1});
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
