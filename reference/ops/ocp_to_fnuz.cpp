#include "reference/contracts/op.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {.name = "ocp_to_fnuz",
          .summary = "Rewrites an OCP FP8 tensor and its scales for a GPU that reads FNUZ.",
          .inputs = {{"q", "[...]", DTypes{DType::e4m3fn, DType::e5m2}, "quantized values"},
                     {"scale", "[...S]", kWideFloats, "their scales"}},
          .outputs = {{"q_fnuz", "[...]", DTypes{DType::e4m3fnuz, DType::e5m2fnuz}, "q / 2"},
                      {"scale_fnuz", "[...S]", "scale", "2 * scale"}}};
}

Answers reference(const Call& call) {
  const Tensor& q = call.input("q");
  const Tensor& scale = call.input("scale");
  const DType fnuz = other_flavour(q.dtype());
  // Halving is exact, and keeps the byte. FNUZ has one zero, and only NaN for what is not finite.
  return {{"q_fnuz", {fnuz, q.shape(), [=](Index i) { return encode(fnuz, q.value(i) / 2); }}},
          {"scale_fnuz", {scale.dtype(), scale.shape(), [=](Index i) {
                            return encode(scale.dtype(), 2 * scale.value(i));
                          }}}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
