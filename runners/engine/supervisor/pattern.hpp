// What sets failing cases apart from passing ones.
#pragma once

#include "runners/engine/supervisor/waiver.hpp"

namespace kcts {

/// Conditions that all the failures meet, and that too few passes meet for that to be chance.
/// Leaves in `passes` those that meet them all the same.
std::vector<Condition> common_conditions(const std::vector<Case>& failures,
                                         std::vector<Case>& passes);

/// Something that all of an op's failures have.
struct Trait {
  std::string name;  // the same in ops that call a field differently, as `to` and `format`
  std::string text;
  double log_chance;  // that as many cases, picked blindly, would have it
};

/// The values that the failures of one op have, in each field that is a choice.
std::vector<Trait> common_choices(const std::vector<Case>& failures,
                                  const std::vector<Case>& passes);

/// A few conditions that an op's passes seldom meet, of which each failure meets one; the surest
/// first. None if there are no such, or if chance could have given them.
std::vector<Condition> separate_conditions(std::vector<Case> failures,
                                           const std::vector<Case>& passes);

}  // namespace kcts
