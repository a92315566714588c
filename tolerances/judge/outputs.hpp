// The one loop that holds a call's outputs to their answers, wherever those outputs are kept.
#pragma once

#include "tolerances/judge/judge.hpp"

namespace kcts {

/// Reads one output and judges it. Gives nothing for an output that was left out.
using Inspection = std::function<std::optional<Judgement>(const Answer&, const Tolerance&)>;

/// Inspects the tensors in `call.observed`, and refuses one that has not its answer's shape and
/// size.
Inspection observed_in(const Call& call);

struct JudgedOutput {
  Answer answer;
  Tolerance tolerance;
  Judgement judgement;
};

std::vector<JudgedOutput> judge_outputs(const Op& op, const Call& call, const Architecture& arch,
                                        const Inspection& inspect);

Judgement merged(const std::vector<JudgedOutput>& outputs);

inline Judgement judge_observed(const Op& op, const Call& call, const Architecture& arch) {
  return merged(judge_outputs(op, call, arch, observed_in(call)));
}

}  // namespace kcts
