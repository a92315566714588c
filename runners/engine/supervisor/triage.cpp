#include "runners/engine/supervisor/triage.hpp"

#include <algorithm>
#include <chrono>

#include "cases/families/case_space.hpp"
#include "runners/engine/supervisor/sought_failure.hpp"
#include "runners/results/paths.hpp"
#include "support/mix.hpp"

namespace kcts {

Shrunk Shrinker::shrink(const Job& job, Result& result) {
  const auto now = std::chrono::steady_clock::now;
  const Kind kind = result.findings.front().kind;
  if (now() >= deadline_ || (longest_.count() == 0 && kind == Kind::timeout)) return {job.c};
  if (job.c.has_tensors()) return {job.c};  // a corpus has them as small as its owner wants
  bool needs_new_workers = false;
  const auto run = [&](const Case& c, Request request) {
    if (needs_new_workers) workers_.erase(job.target.text());
    if (on_trying) on_trying({job.target, c});
    Worker& worker = workers_.try_emplace(job.target.text(), setup_, job.target).first->second;
    request.threads = !job.target.is_emulated() && measure(c).is_large() ? available_cores() : 1;
    Result seen = worker.run(c, request);
    expectations_.apply({job.target, c}, seen);
    remove_home(seen);
    return seen;
  };
  const SoughtFailure sought(result, std::min(now() + longest_, deadline_), has_one_bug);
  const auto is_late = [&] { return sought.is_late(); };
  // A solid failure must not slip into a case that fails by chance, where it is cheap to ask again.
  const bool is_cheap = result.status == Status::fail && kind != Kind::never_ends;
  const auto fails_alike = [&](const Case& c, const Request& request) {
    const int times = !result.intermittent && is_cheap && !measure(c).is_large() ? 4 : 1;
    for (int i = 0; i < times; ++i) {
      if (!sought.shows_in(sought.look_for([&] { return run(c, request); }))) return false;
    }
    return true;
  };
  if (job.c.flag("warm") && kind != Kind::timeout && !result.intermittent) {
    // If the failure needs the earlier call, then each try would change what the next one does.
    workers_.erase(job.target.text());
    needs_new_workers = !sought.shows_in(run(job.c.with({{"warm", "false"}}), {}));
  }
  // Hangs are hunted with a short limit, and the one that is found is confirmed with the real one.
  // If it was only slow, the hunt starts over with more patience.
  const auto shares = kind == Kind::timeout ? std::vector{0.1, 0.3, 1.0} : std::vector{1.0};
  for (const double share : shares) {
    const Request request{.timeout = share * setup_.timeout};
    Shrunk shrunk =
        kcts::shrink(job.c, [&](const Case& c) { return fails_alike(c, request); }, is_late);
    Result again = sought.confirm([&] { return run(shrunk.smallest, {.explain = true}); });
    if (sought.shows_in(again)) {
      again.intermittent = result.intermittent;
      again.runs = result.runs;
      again.failed_runs = result.failed_runs;
      result = std::move(again);
      return shrunk;
    }
    // Other failures were run again when they were found.
    if (kind == Kind::timeout && !result.intermittent && shrunk.steps == 0) {
      result.intermittent = true;
      result.runs = 2;
      result.failed_runs = 1;
    }
    if (is_late() || shrunk.steps == 0) break;
  }
  return {job.c};
}

Result Shrinker::with_smallest(const Job& job, Result failure) {
  Result of_smallest = failure;
  failure.shrunk = shrink(job, of_smallest).smallest.text();
  failure.shrunk_findings = of_smallest.findings;
  failure.script = of_smallest.script;
  failure.intermittent = of_smallest.intermittent;
  failure.runs = of_smallest.runs;
  failure.failed_runs = of_smallest.failed_runs;
  return failure;
}

uint64_t Triage::group_of(const Record& failure) {
  uint64_t group = stream_key(stream_key(0, failure.op()), failure.target);
  for (const std::string& mark : marks_of(failure.result)) group = stream_key(group, mark);
  // Real tensors stand for no other failure, and no other stands for them.
  if (names_tensors(failure.case_text)) return stream_key(group, failure.case_text);
  return stream_key(group, failure.result.primitive);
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
  const bool is_slow = kind == Kind::timeout || kind == Kind::never_ends ||
                       failure.result.intermittent ||
                       measure(Case::parse(failure.case_text)).is_large();
  // A chip with too low a limit fails every op.
  return group.shrunk.size() < (is_slow || about_limits(kind) ? 1 : kMostShrunk);
}

void Triage::learn(const Record& shrunk) {
  Group& group = groups_[group_of(shrunk)];
  const std::string& text = shrunk.result.shrunk;
  const auto size = [](const std::string& c) { return measure(Case::parse(c)).elements; };
  if (group.smallest.empty() || size(text) < size(group.smallest)) group.smallest = text;
  group.shrunk.emplace(shrunk.index, shrunk.result);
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
