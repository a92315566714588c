#include "reference/contracts/op.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const Tensor& q = call.input("q", {DType::e4m3fn, DType::e5m2});
  const Tensor& scale = call.input("scale", kWideFloats);
  const DType fnuz = other_flavour(q.dtype());
  // Halving is exact, and keeps the byte. FNUZ has one zero, and only NaN for what is not finite.
  return {{"q_fnuz", {fnuz, q.shape(), [=](Index i) { return encode(fnuz, q.value(i) / 2); }}},
          {"scale_fnuz", {scale.dtype(), scale.shape(), [=](Index i) {
                            return encode(scale.dtype(), 2 * scale.value(i));
                          }}}};
}

const Registration<Op> registration({.name = "ocp_to_fnuz",
                                     .summary = "q, scale -> q_fnuz, scale_fnuz",
                                     .attributes = {},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
