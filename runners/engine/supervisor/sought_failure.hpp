#pragma once

#include <chrono>
#include <functional>
#include <set>

#include "runners/results/result.hpp"

namespace kcts {

/// The failure that a shrinker looks for in smaller cases.
class SoughtFailure {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Attempt = std::function<Result()>;

  /// No case is run again after `deadline`. If it may be `at_any_line`, its kind is enough.
  SoughtFailure(const Result& failure, Time deadline, bool at_any_line = false);

  [[nodiscard]] bool shows_in(const Result& seen) const;
  [[nodiscard]] bool is_late() const { return std::chrono::steady_clock::now() >= deadline_; }
  /// The first run of a case that shows it, or else the last. An intermittent failure gets three
  /// times the runs in which it is expected once.
  [[nodiscard]] Result look_for(const Attempt& run) const { return until_shown(run, tries_); }
  /// Likewise, with the runs that a replay would give it.
  [[nodiscard]] Result confirm(const Attempt& run) const {
    return until_shown(run, runs_to_recur_);
  }

 private:
  [[nodiscard]] Result until_shown(const Attempt& run, int64_t tries) const;

  std::set<std::string> marks_;
  std::optional<Kind> sufficient_kind_;
  int64_t tries_;
  int64_t runs_to_recur_;
  Time deadline_;
};

}  // namespace kcts
