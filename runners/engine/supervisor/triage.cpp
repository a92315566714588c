#include "runners/engine/supervisor/triage.hpp"

#include <algorithm>
#include <chrono>

#include "cases/families/problem.hpp"
#include "cases/search/shrink.hpp"
#include "runners/results/paths.hpp"
#include "support/mix.hpp"

namespace kcts {

Diagnosis Shrinker::diagnose(const Job& job, const Result& failure) {
  const auto now = std::chrono::steady_clock::now;
  const Kind kind = failure.findings.front().kind;
  Diagnosis as_found{job.c, job.c, 0, failure};
  if (now() >= deadline_ || (longest_.count() == 0 && kind == Kind::timeout)) return as_found;
  Worker& worker = workers_.try_emplace(job.target.text(), setup_, job.target).first->second;
  const auto run = [&](const Case& c, Request request) {
    request.threads = !job.target.is_emulated() && Problem(c).is_large() ? available_cores() : 1;
    Result result = worker.run(c, request);
    expectations_.apply({job.target, c}, result);
    remove_home(result);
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
  const auto deadline = std::min(now() + longest_, deadline_);
  const auto is_late = [&] { return now() >= deadline; };
  for (const double share : shares) {
    const Shrunk shrunk = shrink(
        job.c, [&](const Case& c) { return shows(run(c, {.timeout = share * setup_.timeout})); },
        is_late);
    const Result again = run(shrunk.smallest, {.explain = true});
    if (shows(again)) return {job.c, shrunk.smallest, shrunk.steps, again};
    as_found.result.intermittent = share == 1 || shrunk.steps == 0;
    if (is_late() || as_found.result.intermittent) break;
  }
  return as_found;
}

uint64_t Triage::group_of(const Record& failure) {
  return stream_key(
      stream_key(static_cast<uint64_t>(failure.result.findings.front().kind), failure.op()),
      failure.target);
}

bool Triage::admit(const Record& failure) {
  Group& group = groups_[group_of(failure)];
  group.earliest.insert(failure.index);
  if (group.earliest.size() > kMostShrunk) group.earliest.erase(--group.earliest.end());
  return group.earliest.contains(failure.index);
}

bool Triage::wants(const Record& failure) const {
  const Group& group = groups_.at(group_of(failure));
  const Kind kind = failure.result.findings.front().kind;
  const bool slow = kind == Kind::timeout || kind == Kind::never_ends ||
                    Problem(Case::parse(failure.case_text)).is_large();
  return group.shrunk.size() < (slow ? 1 : kMostShrunk);
}

bool Triage::learn(const Record& shrunk) {
  Group& group = groups_[group_of(shrunk)];
  const std::string& text = shrunk.result.shrunk;
  const bool is_new = std::ranges::none_of(
      group.shrunk, [&](const auto& known) { return known.second.shrunk == text; });
  const auto size = [](const std::string& c) { return Problem(Case::parse(c)).elements(); };
  if (group.smallest.empty() || size(text) < size(group.smallest)) group.smallest = text;
  group.shrunk.emplace(shrunk.index, shrunk.result);
  return is_new;
}

void Triage::annotate(Record& failure) const {
  const Group& group = groups_.at(group_of(failure));
  const auto own = group.shrunk.find(failure.index);
  if (own == group.shrunk.end()) {
    failure.result.shrunk = group.smallest;
  } else {
    failure.result = own->second;
  }
}

}  // namespace kcts
