#pragma once

#include "runners/results/result.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {

struct JudgeOptions {
  Inspection inspect;
  bool explain;              // look for a variant that a wrong answer matches
  Judgement of_inputs = {};  // which the implementation must not have changed
};

/// Judges a call's outputs, and settles the result. Runs and `check` both end here.
void judge_call(const Op& op, const Call& call, const Architecture& arch,
                const JudgeOptions& options, Result& result);

}  // namespace kcts
