// Outputs in which some elements may have any of several values.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// What the implementation gave for an output, if that is known and has this shape.
inline std::optional<Tensor> observed(const Call& call, const std::string& name,
                                      const Shape& shape) {
  const auto found = call.observed.find(name);
  if (found == call.observed.end() || found->second.shape() != shape) return std::nullopt;
  return found->second;
}

/// Lets the elements for which `is_open(i)` holds have any bits that `accepts(bits)`. If nothing is
/// observed, they are not judged. `answer` must have no unspecified elements of its own.
template <class IsOpen, class Accepts>
Answer with_any_value(const Call& call, Answer answer, const IsOpen& is_open,
                      const Accepts& accepts) {
  const std::optional<Tensor> got = observed(call, answer.name, answer.value.shape());
  if (!got) {
    answer.is_unspecified = is_open;
    return answer;
  }
  answer.value = Tensor(answer.value.dtype(), answer.value.shape(),
                        [=, usual = answer.value, given = *got](Index i) {
                          const Bits want = usual.bits(i);
                          const Bits bits = given.bits(i);
                          return bits != want && is_open(i) && accepts(bits) ? bits : want;
                        });
  return answer;
}

}  // namespace kcts
