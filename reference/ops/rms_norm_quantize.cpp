#include "reference/quantizers/fused.hpp"

namespace kcts {
namespace {

Signature signature() {
  return with_quantizer(
      {.name = "rms_norm_quantize",
       .summary = "Divides each row by its root mean square, weights it, and quantizes it to FP8.",
       .inputs = {{"x", "[..., C]", kWideFloats, "the values"},
                  {"weight", "[C]", kWideFloats, "for each column"},
                  Operand{"residual", "[..., C]", "x", "is added to x first"}.optional()},
       .outputs = {Operand{"residual_out", "[..., C]", "x", "x + residual"}.optional()},
       .attributes = {Attribute::real("norm_epsilon", "1e-06", "is added to the mean square")}},
      "[..., C]");
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const DType dtype = x.dtype();
  const Index cols = x.shape().back();
  const auto epsilon = static_cast<float>(call.attributes.real("norm_epsilon"));
  require(std::isfinite(epsilon), "norm_epsilon must fit in f32");

  const Expression sum =
      call.has("residual") ? (Expression(x) + call.input("residual")).maybe_rounded(dtype) : x;
  const Expression mean_square =
      (sum * sum).row_sums(cols == 0 ? 0 : x.size() / cols, cols) / static_cast<double>(cols);
  const Expression normed = (sum * rsqrt_of(mean_square + epsilon)).maybe_rounded(dtype);
  const Expression weight = Expression(call.input("weight")).at([=](Index i) { return i % cols; });
  Answers answers = quantized_formula(call, (normed * weight).maybe_rounded(dtype), x.shape());
  if (call.has("residual")) answers.push_back({"residual_out", sum.tensor(dtype, x.shape())});
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
