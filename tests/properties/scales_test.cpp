// Finite input gives finite scales, under which every element fits its format. The casts saturate,
// which would hide a scale that is too large, so these laws also look at the value before the cast.
#include "laws.hpp"

namespace kcts {
namespace {

/// The relative error of the f32 steps. The least inverse scale is a subnormal of 22 bits.
constexpr double kSlack = 0x1p-20;

/// `max` stays in the range of FP8's own. Below 4, max / amax can leave f32's normal range.
rc::Gen<Settings> scale_recipes() {
  return rc::gen::exec([] {
    return Settings{{"format", *words_among(names_of(kFp8))},
                    {"epsilon", *words_among({"0", "0", "1e-12", "1"})},
                    {"pow2", *words_among({"false", "true"})},
                    {"input_dtype", *words_among(names_of(kWideFloats))},
                    {"max", *words_among({"0", "0", "224", "4"})}};
  });
}

double target_of(const Settings& recipe) {
  const double given = std::stod(recipe.at("max"));
  return given > 0 ? given : max_finite(parse_dtype(recipe.at("format")));
}

/// Long runs give neighbouring blocks different maxima, and fill some with zeros or subnormals.
rc::Gen<Tensor> finite_matrices(Index rows, Index cols) {
  return rc::gen::exec([=] {
    const DType dtype = *types_among(kWideFloats);
    return *tensors(dtype, {rows, cols}, finite_patterns(dtype), 1 << *between(0, 7));
  });
}

/// `q` is finite, and is what `x` rounds to under its scale. That was at most `limit` before.
void assert_quantized(double x, double scale_inv, double q, DType format, double limit) {
  RC_ASSERT(std::isfinite(scale_inv) && scale_inv > 0 && std::isfinite(q));
  const double scaled = x / scale_inv;
  RC_ASSERT(std::fabs(scaled) <= limit * (1 + kSlack));
  const auto cast = [&](double value) {
    return decode(format, encode(format, value, Saturation::all));
  };
  RC_ASSERT(q == cast(scaled * (1 - kSlack)) || q == cast(scaled * (1 + kSlack)));
}

RC_GTEST_PROP(ScaleLaws, ComputeScaleIsFiniteAndTakesAmaxNoFurtherThanMax, ()) {
  const Settings recipe = *scale_recipes();
  const auto magnitudes = rc::gen::map(patterns(DType::f32), [](Bits bits) {
    return bits & format_of(DType::f32).magnitude_mask();
  });
  const Tensor amax = *tensors(DType::f32, {*between(0, 32)}, magnitudes);
  const Tensors out = outputs_of("compute_scale", {{"amax", amax}}, recipe);
  for (Index i = 0; i < amax.size(); ++i) {
    const double scale = out.at("scale").value(i);
    RC_ASSERT(std::isfinite(scale) && scale > 0);
    RC_ASSERT(std::fabs(scale * out.at("scale_inv").value(i) - 1) <= kSlack);
    if (std::isfinite(amax.value(i))) {
      RC_ASSERT(amax.value(i) * scale <= target_of(recipe) * (1 + kSlack));
    } else {
      RC_ASSERT(scale == 1);
    }
  }
}

RC_GTEST_PROP(ScaleLaws, QuantizeBlockwiseNeverOverflows, ()) {
  constexpr Index kBlock = 128;
  Settings recipe = *scale_recipes();
  recipe["block"] = *words_among({"1x128", "128x128"});
  const Index length = *sizes_around({2, kBlock, 2 * kBlock});
  const Index breadth = *between(0, 2) == 2 ? kBlock + 1 : *between(1, 2);
  const Tensor x =
      *(*between(0, 1) == 0 ? finite_matrices(breadth, length) : finite_matrices(length, breadth));
  const Tensors out = outputs_of("quantize_blockwise", {{"x", x}}, recipe);
  const Index block_rows = recipe["block"] == "1x128" ? 1 : kBlock;
  const double limit = target_of(recipe);
  for (const auto& [suffix, source] : Tensors{{"", x}, {"_t", x.transposed()}}) {
    const Tensor& q = out.at("q" + suffix);
    const Tensor& scale_inv = out.at("scale_inv" + suffix);
    const Index cols = source.dim(1);
    // Large matrices are sampled, from the last row, where the partial blocks are.
    for (Index i = source.size() - 1; i >= 0; i -= 1 + source.size() / 600) {
      const Index block = i / cols / block_rows * scale_inv.dim(1) + i % cols / kBlock;
      assert_quantized(source.value(i), scale_inv.value(block), q.value(i), q.dtype(), limit);
    }
  }
}

/// No cap is below the floor on amax. One far below it makes max / cap infinite.
RC_GTEST_PROP(ScaleLaws, QuantizeRowwiseOverflowsOnlyAboveItsCapAndThenSaturates, ()) {
  const Settings recipe = {{"format", *words_among(names_of(kFp8))},
                           {"recipe", *words_among({"multiply", "divide"})},
                           {"amax_cap", *words_among({"0", "0", "0", "1e-12", "1200", "3e38"})}};
  const Index rows = *between(1, 4);
  const Index cols = *between(0, 40);
  const Tensor x = *finite_matrices(rows, cols);
  const Tensors out = outputs_of("quantize_rowwise", {{"x", x}}, recipe);
  const Tensor& q = out.at("q");
  const double cap = std::stod(recipe.at("amax_cap"));
  for (Index row = 0; row < rows; ++row) {
    const double scale_inv = out.at("scale_inv").value(row);
    RC_ASSERT(std::isfinite(scale_inv) && scale_inv > 0);
    for (Index i = row * cols; i < (row + 1) * cols; ++i) {
      const bool is_capped = cap > 0 && std::fabs(x.value(i)) > cap;
      assert_quantized(x.value(i), scale_inv, q.value(i), q.dtype(),
                       is_capped ? INFINITY : max_finite(q.dtype()));
    }
  }
}

RC_GTEST_PROP(ScaleLaws, QuantizeMxNeverOverflowsWithCeilNorLeavesTheTopBinadeWithFloor, ()) {
  constexpr Index kBlock = 32;
  const Settings recipe = {
      {"format", *words_among({"e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m1"})},
      {"scale_rounding", *words_among({"floor", "ceil"})},
      {"amax_nan", *words_among({"keep", "drop"})}};
  const Index rows = *between(1, 3);
  const Index cols = *sizes_around({2, kBlock, 2 * kBlock});
  const Tensor x = *finite_matrices(rows, cols);
  const Tensors out = outputs_of("quantize_mx", {{"x", x}}, recipe);
  const Tensor& q = out.at("q");
  const Tensor& scale = out.at("scale");
  const DType format = q.dtype();
  const double top_of_binade = power_of_two(std::ilogb(max_finite(format)) + 1);
  const double limit = recipe.at("scale_rounding") == "ceil" ? max_finite(format) : top_of_binade;
  for (Index i = 0; i < x.size(); ++i) {
    const Index row = i / cols;
    const Index col = i % cols;
    const Bits code =
        format == DType::e2m1 ? q.bits(row * q.dim(1) + col / 2) >> col % 2 * 4 & 0xF : q.bits(i);
    assert_quantized(x.value(i), scale.value(row * scale.dim(1) + col / kBlock),
                     decode(format, code), format, limit);
  }
}

}  // namespace
}  // namespace kcts
