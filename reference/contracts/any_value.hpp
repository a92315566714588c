// Outputs in which some elements may have any of several values.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// What an implementation gave for this answer; nothing if that is not known.
inline std::optional<Tensor> observed_for(const Call& call, const Answer& answer) {
  const auto found = call.observed.find(answer.name);
  if (found == call.observed.end() || found->second.shape() != answer.value.shape())
    return std::nullopt;
  return found->second;
}

/// Lets the elements for which `is_open(i)` holds have any bits that `accepts(bits)`. If nothing is
/// observed, they are not judged. `answer` must have no unspecified elements of its own.
template <class IsOpen, class Accepts>
Answer with_any_value(const Call& call, Answer answer, const IsOpen& is_open,
                      const Accepts& accepts) {
  const std::optional<Tensor> observed = observed_for(call, answer);
  if (!observed) {
    answer.is_unspecified = is_open;
    return answer;
  }
  answer.value = Tensor(answer.value.dtype(), answer.value.shape(),
                        [=, usual = answer.value, given = *observed](Index i) {
                          const Bits want = usual.bits(i);
                          const Bits got = given.bits(i);
                          return got != want && is_open(i) && accepts(got) ? got : want;
                        });
  return answer;
}

}  // namespace kcts
