#include "calls.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<Bits> bits_of(const Tensor& tensor) {
  std::vector<Bits> bits(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) bits[i] = tensor.bits(i);
  return bits;
}

/// Whether `restored` is within half a step of `x`, or of the largest value where `x` is beyond it.
bool is_within_half_a_step(double x, double restored, double scale_inv, DType format) {
  const double wanted = std::clamp(x / scale_inv, -max_finite(format), max_finite(format));
  const int binade = std::ilogb(std::max(std::fabs(wanted), least_normal(format)));
  const double half_step = power_of_two(binade - format_of(format).mantissa_bits - 1);
  return std::fabs(restored / scale_inv - wanted) <= half_step;
}

/// Calls `check(case, x, outputs)` on small cases with finite values.
template <class Check>
void for_each_quantization(const std::string& op, const std::string& fill, Settings settings,
                           Check check) {
  settings.insert({{"fill", fill}, {"rank", "2"}});
  for (const Case& drawn : small_cases(op)) {
    const Case c = drawn.with(settings);
    SCOPED_TRACE(c.text());
    const Problem problem(c);
    Tensors outputs;
    for (const Answer& answer : problem.answers())
      outputs.emplace(answer.name, answer.value.stored());
    check(c, problem.call().inputs.at("x"), outputs);
  }
}

TEST(QuantizeRowwise, ZerosNanAndInfinity) {
  const Tensors inputs = {{"x", tensor_of(DType::f32, {3, 2}, {0, 0, kNan, 448, kInfinity, 1})}};
  const Tensors multiplied = evaluate("quantize_rowwise", inputs);
  const Tensors divided = evaluate("quantize_rowwise", inputs, {{"recipe", "divide"}});
  EXPECT_THAT(values_of(multiplied.at("scale_inv")), ElementsAre(1 / (448 / 1e-12F), 1, kInfinity));
  EXPECT_THAT(values_of(divided.at("scale_inv")), ElementsAre(1.0F / (512 * 448), 1, kInfinity));
  for (const Tensors& out : {multiplied, divided}) {
    EXPECT_THAT(values_of(out.at("q")),
                ElementsAre(0, 0, testing::IsNan(), 448, testing::IsNan(), 0));
  }
}

/// An element of `y`, and the scale of its block, must restore that of `x`.
template <class Scale>
void expect_mx_close(const Tensor& x, const Tensor& y, DType format, Scale scale_of) {
  for (Index i = 0; i < x.size(); ++i) {
    const Index row = i / x.dim(1);
    const Index col = i % x.dim(1);
    const double restored = y.value(row * y.dim(1) + col);
    if (std::isinf(restored) && std::fabs(x.value(i)) > power_of_two(127))
      continue;  // rounded up, past f32
    ASSERT_TRUE(is_within_half_a_step(x.value(i), restored, scale_of(row, col / 32), format)) << i;
  }
}

TEST(QuantizeMx, RestoresWithinHalfAStep) {
  for_each_quantization("quantize_mx", "peaks", {{"swizzle", "none"}},
                        [](const Case& c, const Tensor& x, const Tensors& out) {
                          const Tensor& scale = out.at("scale");
                          expect_mx_close(x, evaluate("dequantize_mx", out).at("y"),
                                          c.dtype("format"), [&](Index row, Index block) {
                                            return scale.value(row * scale.dim(1) + block);
                                          });
                        });
}

TEST(QuantizeMx4, RestoresWithinHalfAStep) {
  for_each_quantization(
      "quantize_mx4", "peaks", {}, [](const Case& c, const Tensor& x, const Tensors& out) {
        const Tensor q = out.at("q").viewed_as(DType::e8m0);
        const Tensor y =
            evaluate("dequantize_mx4", out, {{"nibble_order", c.word("nibble_order")}}).at("y");
        expect_mx_close(x, y, DType::e2m1, [&](Index row, Index group) {
          return q.value(row * q.dim(1) + 17 * group + 16);
        });
      });
}

TEST(QuantizeMx, ScalesOfZerosNanInfinityAndTheEndsOfF32) {
  const Tensors inputs = {
      {"x", tensor_of(DType::f32, {7, 1}, {0, kNan, -kInfinity, 1e-45, 3.4e38, 448, 449})}};
  EXPECT_THAT(bits_of(evaluate("quantize_mx", inputs).at("scale")),
              ElementsAre(0, 255, 254, 0, 246, 127, 127));
  EXPECT_THAT(bits_of(evaluate("quantize_mx", inputs, {{"scale_rounding", "ceil"}}).at("scale")),
              ElementsAre(0, 255, 254, 0, 247, 127, 128));
}

TEST(QuantizeMx, ANanThatIsDroppedFromAmaxChangesOnlyItsOwnElement) {
  const Tensors inputs = {{"x", tensor_of(DType::f32, {2, 2}, {kNan, 896, kNan, kNan})}};
  const Tensors outputs = evaluate("quantize_mx", inputs, {{"amax_nan", "drop"}});
  EXPECT_THAT(bits_of(outputs.at("scale")), ElementsAre(128, 0));
  EXPECT_THAT(bits_of(outputs.at("q")), ElementsAre(0x7F, 0x7E, 0x7F, 0x7F));
}

TEST(QuantizeMx, TiesGoToEvenAndInMx4AwayFromZero) {
  const Tensors inputs = {{"x", tensor_of(DType::f32, {2}, {3, -0.625})}};
  EXPECT_THAT(
      values_of(
          evaluate("dequantize_mx", evaluate("quantize_mx", inputs, {{"format", "e2m1"}})).at("y")),
      ElementsAre(3, -0.5));
  EXPECT_EQ(evaluate("quantize_mx4", inputs, {{"rounding_mode", "floor"}}).at("q").bits(0), 0xB7);
}

TEST(QuantizeMx4, TheNativeKernelsVariant) {
  const Tensors inputs = {{"x", tensor_of(DType::f32, {2}, {4, -0.1})}};
  EXPECT_EQ(evaluate("quantize_mx4", inputs).at("q").bits(0), 0x86);
  EXPECT_EQ(
      evaluate("quantize_mx4", inputs, {{"nibble_order", "high_first"}, {"negative_zero", "drop"}})
          .at("q")
          .bits(0),
      0x60);
}

TEST(Quantizers, RefuseWhatTheirContractsLeaveOut) {
  const auto zeros = [](DType dtype, const Shape& shape) {
    return Tensor(dtype, shape, [](Index) { return 0; });
  };
  const auto call = [](const char* op, const Tensors& inputs, const Settings& settings = {}) {
    return [=] { evaluate(op, inputs, settings); };
  };
  EXPECT_THAT(
      call("ocp_to_fnuz", {{"q", zeros(DType::e4m3fnuz, {1})}, {"scale", zeros(DType::f32, {})}}),
      refuses("must be e4m3fn or e5m2"));
  EXPECT_THAT(call("quantize_rowwise", {{"x", zeros(DType::f32, {1})}}, {{"amax_cap", "1e39"}}),
              refuses("amax_cap must fit in f32"));
  EXPECT_THAT(call("quantize_mx", {{"x", zeros(DType::f32, {})}}),
              refuses("its rank must be from 1"));
  EXPECT_THAT(call("dequantize_mx",
                   {{"q", zeros(DType::e2m1, {2, 17})}, {"scale", zeros(DType::e8m0, {2, 1})}}),
              refuses("must have [2,2]"));
  EXPECT_THAT(call("dequantize_mx4", {{"q", zeros(DType::u8, {2, 16})}}),
              refuses("whole groups of 17 bytes"));
}

}  // namespace
}  // namespace kcts
