// What stays the same in the findings of one bug, from case to case.
#pragma once

#include "runners/results/result.hpp"

namespace kcts {

/// The finding's own. An error or a crash has its message, with N for every number, and no folders.
std::set<std::string> symptoms_of(const Finding& finding);

/// The check, with the source lines that it names or else with its message. Findings that share a
/// mark have one cause, unless they are `about_outputs`.
std::set<std::string> marks_of(const Finding& finding);
/// Whether it was known to be intermittent when it was filed. A hang is run again only later.
inline bool comes_and_goes(const Result& failure) {
  return failure.intermittent && failure.status != Status::timeout;
}
/// Those of its first finding. An intermittent failure shares none with a solid one.
std::set<std::string> marks_of(const Result& failure);

/// Such a finding tells nothing of where the kernel went wrong.
constexpr bool about_outputs(Kind kind) { return kind >= Kind::stray_write; }
/// Such a finding is about the chip as much as about the kernel.
constexpr bool about_limits(Kind kind) {
  return kind >= Kind::launch_limit && kind <= Kind::shared_limit;
}

}  // namespace kcts
