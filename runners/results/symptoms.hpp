// What stays the same in the findings of one bug, from case to case.
#pragma once

#include "support/finding.hpp"

namespace kcts {

/// The finding's own. An error or a crash has its message, with N for every number, and no folders.
std::set<std::string> symptoms_of(const Finding& finding);

/// The check, with the source lines that it names or else with its message. Findings that share a
/// mark have one cause, unless they are `about_outputs`.
std::set<std::string> marks_of(const Finding& finding);

/// Such a finding tells nothing of where the kernel went wrong.
constexpr bool about_outputs(Kind kind) { return kind >= Kind::stray_write; }
/// Such a finding is about the chip as much as about the kernel.
constexpr bool about_limits(Kind kind) {
  return kind >= Kind::launch_limit && kind <= Kind::shared_limit;
}

}  // namespace kcts
