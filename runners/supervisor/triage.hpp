#pragma once

#include <chrono>

#include "runners/supervisor/expectations.hpp"

namespace kcts {

/// A failure in its smallest form.
struct Diagnosis {
  Case original;
  Case smallest;
  int steps;
  Result result;  // of the smallest
};

/// Shrinks the failures of a run, on workers of its own.
class Triage {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Nothing is shrunk after `deadline`. A search has its own budget of work; `longest_shrink` ends
  /// it sooner where cases hang or workers are slow.
  Triage(WorkerSetup setup, Expectations expectations, Time deadline = Time::max(),
         std::chrono::seconds longest_shrink = std::chrono::seconds(60))
      : setup_(std::move(setup)),
        expectations_(std::move(expectations)),
        deadline_(deadline),
        longest_shrink_(longest_shrink) {}

  /// Applies the expectations, and sets `shrunk` in a failure. The first few failures of each op,
  /// target and kind are shrunk, and returned if that gives a new case; later ones are given the
  /// smallest of those.
  std::optional<Diagnosis> examine(const Job& job, Result& result);

 private:
  Diagnosis diagnose(const Job& job, const Result& failure);

  WorkerSetup setup_;
  Expectations expectations_;
  Time deadline_;
  std::chrono::seconds longest_shrink_;
  std::map<std::string, std::vector<Case>> shrunk_;
};

}  // namespace kcts
