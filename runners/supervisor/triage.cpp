#include "runners/supervisor/triage.hpp"

#include <algorithm>
#include <chrono>

#include "cases/problem.hpp"
#include "cases/shrink.hpp"

namespace kcts {

Diagnosis Triage::diagnose(const Job& job, const Result& failure) {
  Worker worker(setup_, job.target);
  const Kind kind = failure.findings.front().kind;
  const auto run = [&](const Case& c, Request request) {
    request.threads = !job.target.is_emulated() && Problem(c).is_large() ? available_cores() : 1;
    Result result = worker.run(c, request);
    expectations_.apply({job.target, c}, result);
    return result;
  };
  const auto shows = [&](const Result& result) {
    // Both say that the numbers are wrong, and the aggregate limit sees it in smaller cases.
    const bool same_kind = kind >= Kind::wrong_value
                               ? result.has(Kind::wrong_value) || result.has(Kind::aggregate_error)
                               : result.has(kind);
    return is_failure(result.status) && same_kind;
  };
  // Hangs are hunted with a short limit, and the one that is found is confirmed with the real one.
  // If it was only slow, the hunt starts over with more patience.
  const auto shares = kind == Kind::timeout ? std::vector{0.1, 0.3, 1.0} : std::vector{1.0};
  const auto deadline = std::min(std::chrono::steady_clock::now() + longest_shrink_, deadline_);
  const auto is_late = [&] { return std::chrono::steady_clock::now() >= deadline; };
  for (const double share : shares) {
    const Shrunk shrunk = shrink(
        job.c, [&](const Case& c) { return shows(run(c, {.timeout = share * setup_.timeout})); },
        is_late);
    const Result again = run(shrunk.smallest, {.explain = true});
    if (shows(again)) return {job.c, shrunk.smallest, shrunk.steps, again};
    if (is_late()) break;
  }
  return {job.c, job.c, 0, failure};
}

std::optional<Diagnosis> Triage::examine(const Job& job, Result& result) {
  expectations_.apply(job, result);
  if (!is_failure(result.status)) return std::nullopt;
  const Kind kind = result.findings.front().kind;
  std::vector<Case>& known =
      shrunk_[fmt::format("{} {} {}", job.c.op(), job.target.text(), name_of(kind))];
  const bool slow = kind == Kind::timeout || kind == Kind::never_ends || Problem(job.c).is_large();
  if (known.size() >= (slow ? 1 : 3)) {
    result.shrunk = std::min_element(known.begin(), known.end(), [](const Case& a, const Case& b) {
                      return Problem(a).elements() < Problem(b).elements();
                    })->text();
    return std::nullopt;
  }
  const Diagnosis diagnosis = diagnose(job, result);
  result.shrunk = diagnosis.smallest.text();
  result.script = diagnosis.result.script;
  const bool fresh = std::none_of(known.begin(), known.end(),
                                  [&](const Case& c) { return c.text() == result.shrunk; });
  known.push_back(diagnosis.smallest);
  return fresh ? std::optional(diagnosis) : std::nullopt;
}

}  // namespace kcts
