#include "runners/engine/supervisor/sought_failure.hpp"

#include <algorithm>

#include "runners/results/symptoms.hpp"

namespace kcts {

SoughtFailure::SoughtFailure(const Result& failure, Time deadline, bool at_any_line)
    : marks_(marks_of(failure.findings.front())),
      tries_(failure.intermittent ? 3 * failure.runs / std::max<int64_t>(failure.failed_runs, 1)
                                  : 1),
      runs_to_recur_(failure.runs_to_recur()),
      deadline_(deadline) {
  if (at_any_line) sufficient_kind_ = failure.findings.front().kind;
}

bool SoughtFailure::shows_in(const Result& seen) const {
  const auto is_known = [&](const std::string& mark) { return marks_.contains(mark); };
  return is_failure(seen.status) && std::ranges::any_of(seen.findings, [&](const Finding& found) {
           return found.kind == sufficient_kind_ || std::ranges::any_of(marks_of(found), is_known);
         });
}

Result SoughtFailure::until_shown(const Attempt& run, int64_t tries) const {
  Result seen = run();
  while (--tries > 0 && !shows_in(seen) && has_run(seen.status) && !is_late()) seen = run();
  return seen;
}

}  // namespace kcts
