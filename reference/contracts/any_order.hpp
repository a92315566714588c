// Outputs whose elements may come in any of several orders.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// Neighbouring elements that may trade places.
struct FreeRun {
  Index first;
  Index count;
};

/// Lets the members of each run stand in any order. `run_of(i)` is the run that holds element i; an
/// element with a fixed place is a run of one. `answer` must have no unspecified elements.
///
/// The result follows the observed output wherever that holds a member of the run that it has not
/// used up. The members that are left take the other places, so just those places are wrong. If
/// nothing is observed, runs of several elements are not judged.
Answer in_any_order(const Call& call, Answer answer, const std::function<FreeRun(Index)>& run_of);

}  // namespace kcts
