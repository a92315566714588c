#pragma once

#include "tolerances/judge/judge.hpp"

namespace kcts {

/// Judges the tensors in `call.observed`, which must have the answers' types and shapes.
Judgement judge_observed(const Op& op, const Call& call, const Architecture& arch);

/// If the wrong outputs in `call.observed` are right for a variant of the call (another value of
/// one attribute, or FP8 inputs of the other flavour), and chance would hardly make them so,
/// says so in the judgement's last finding.
void add_matching_variant(const Op& op, const Call& call, const Architecture& arch,
                          Judgement& judgement);

}  // namespace kcts
