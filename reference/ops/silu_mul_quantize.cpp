#include "reference/quantizers/fused.hpp"

namespace kcts {
namespace {

Signature signature() {
  return with_quantizer(
      {.name = "silu_mul_quantize",
       .summary = "Gates one half of each row by the SiLU of the other, and quantizes that to FP8.",
       .inputs = {{"x", "[..., 2*H]", kWideFloats, "the gates, and then what they multiply"},
                  Operand{"counts", "[E]", kIndexTypes, "each expert's rows, if x is [E, T, 2*H]"}
                      .optional()},
       .outputs = {}},
      "[..., H]");
}

/// Leaves out the rows past each expert's count.
void mask(const Call& call, Answers& answers) {
  const Tensor& x = call.input("x");
  const Tensor& counts = call.input("counts");
  require_rank(x.shape(), "x", 3, 3);
  require_shape(counts, "counts", {x.dim(0)});
  const Index tokens = x.dim(1);
  for (Index e = 0; e < counts.size() && !counts.is_known_below(tokens + 1); ++e) {
    require(counts.integer(e) >= 0 && counts.integer(e) <= tokens,
            "counts[{}] = {} is out of range: an expert has {} rows", e, counts.integer(e), tokens);
  }
  require(call.attributes.word("block") != "tensor", "with 'counts', block cannot be tensor");
  for (Answer& answer : answers) {
    answer.is_left_alone = [=, width = answer.value.dim(2)](Index i) {
      return i / width % tokens >= counts.integer(i / width / tokens);
    };
    answer.is_unspecified = [masked = answer.is_left_alone, other = answer.is_unspecified](
                                Index i) { return masked(i) || (other && other(i)); };
  }
}

Answers reference(const Call& call) {
  const Tensor& x = call.input("x");
  const Index half = x.shape().back() / 2;
  const auto from = [&](Index first) {
    return Expression(x).at([=](Index i) { return i / half * 2 * half + first + i % half; });
  };
  const Expression gate = from(0);
  const Expression sigmoid = (1 / (1 + exp_of(-gate))).maybe_rounded(x.dtype());
  const Expression silu = (gate * sigmoid).maybe_rounded(x.dtype());
  Answers answers = quantized_formula(call, (silu * from(half)).maybe_rounded(x.dtype()),
                                      with_last(x.shape(), half));
  if (call.has("counts")) mask(call, answers);
  return answers;
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
