#pragma once

#include <chrono>

#include "cases/search/shrink.hpp"
#include "runners/engine/supervisor/expectations.hpp"
#include "runners/results/run.hpp"

namespace kcts {

/// Shrinks failures, on workers of its own, which it keeps.
class Shrinker {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Nothing is shrunk after `deadline`. A search has its own budget of work; `longest` ends it
  /// sooner where cases hang or workers are slow.
  Shrinker(WorkerSetup setup, const Expectations& expectations, std::chrono::seconds longest,
           Time deadline = Time::max())
      : setup_(std::move(setup)),
        expectations_(expectations),
        longest_(longest),
        deadline_(deadline) {}

  /// `result` is the job's failure, and becomes that of the smallest case.
  Shrunk shrink(const Job& job, Result& result);

  /// The failure as it was found, with the smallest case and what that showed.
  Result with_smallest(const Job& job, Result failure);

  /// If set, is told of each case before it runs.
  std::function<void(const Job&)> on_trying;
  /// The implementation is known to have one bug, so a failure of the same kind at another line is
  /// that bug too.
  bool has_one_bug = false;

 private:
  WorkerSetup setup_;
  const Expectations& expectations_;
  std::chrono::seconds longest_;
  Time deadline_;
  std::map<std::string, Worker> workers_;  // by target
};

/// Chooses the failures to shrink: the first few of each op, target and marks, in the order of the
/// plan, so that they are the same in every run. The others are given the smallest of those.
class Triage {
 public:
  /// The same for all the failures of an op and target with the same marks.
  static uint64_t group_of(const Record& failure);

  /// Is given each failure as it comes. False if enough of its group come before it.
  bool admit(const Record& failure);
  [[nodiscard]] bool has_seen_like(const Record& failure) const {
    return groups_.contains(group_of(failure));
  }
  /// Whether its group has had too few shrunk.
  [[nodiscard]] bool wants(const Record& failure) const;
  /// Takes a failure that has been shrunk.
  void learn(const Record& shrunk);
  /// Sets in a failure what has been learnt of it, or of its group.
  void annotate(Record& failure) const;

 private:
  static constexpr size_t kMostShrunk = 3;

  struct Group {
    std::set<int64_t> earliest;
    std::map<int64_t, Result> shrunk;  // by index
    std::string smallest;
  };

  std::map<uint64_t, Group> groups_;
};

}  // namespace kcts
