#include "runners/engine/supervisor/triage.hpp"

#include <algorithm>
#include <chrono>

#include "cases/families/case_space.hpp"
#include "runners/results/paths.hpp"
#include "support/mix.hpp"

namespace kcts {

Shrunk Shrinker::shrink(const Job& job, Result& result) {
  const auto now = std::chrono::steady_clock::now;
  const Kind kind = result.findings.front().kind;
  if (now() >= deadline_ || (longest_.count() == 0 && kind == Kind::timeout)) return {job.c};
  bool needs_new_workers = false;
  const auto run = [&](const Case& c, Request request) {
    if (needs_new_workers) workers_.erase(job.target.text());
    Worker& worker = workers_.try_emplace(job.target.text(), setup_, job.target).first->second;
    request.threads = !job.target.is_emulated() && measure(c).is_large() ? available_cores() : 1;
    Result seen = worker.run(c, request);
    expectations_.apply({job.target, c}, seen);
    remove_home(seen);
    return seen;
  };
  const auto shows = [&](const Result& seen) {
    // Both say that the numbers are wrong, and the aggregate limit sees it in smaller cases.
    const bool same_kind = kind >= Kind::wrong_value
                               ? seen.has(Kind::wrong_value) || seen.has(Kind::aggregate_error)
                               : seen.has(kind);
    return is_failure(seen.status) && same_kind;
  };
  if (job.c.flag("warm") && kind != Kind::timeout) {
    // If the failure needs the earlier call, then each try would change what the next one does.
    workers_.erase(job.target.text());
    needs_new_workers = !shows(run(job.c.with({{"warm", "false"}}), {}));
  }
  // Hangs are hunted with a short limit, and the one that is found is confirmed with the real one.
  // If it was only slow, the hunt starts over with more patience.
  const auto shares = kind == Kind::timeout ? std::vector{0.1, 0.3, 1.0} : std::vector{1.0};
  const auto deadline = std::min(now() + longest_, deadline_);
  const auto is_late = [&] { return now() >= deadline; };
  for (const double share : shares) {
    Shrunk shrunk = kcts::shrink(
        job.c, [&](const Case& c) { return shows(run(c, {.timeout = share * setup_.timeout})); },
        is_late);
    Result again = run(shrunk.smallest, {.explain = true});
    if (shows(again)) {
      result = std::move(again);
      return shrunk;
    }
    result.intermittent = share == 1 || shrunk.steps == 0;
    if (is_late() || result.intermittent) break;
  }
  return {job.c};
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
                    measure(Case::parse(failure.case_text)).is_large();
  return group.shrunk.size() < (slow ? 1 : kMostShrunk);
}

bool Triage::learn(const Record& shrunk) {
  Group& group = groups_[group_of(shrunk)];
  const std::string& text = shrunk.result.shrunk;
  const bool is_new = std::ranges::none_of(
      group.shrunk, [&](const auto& known) { return known.second.shrunk == text; });
  const auto size = [](const std::string& c) { return measure(Case::parse(c)).elements; };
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
