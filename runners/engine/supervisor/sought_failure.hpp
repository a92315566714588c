#pragma once

#include <set>

#include "runners/results/result.hpp"

namespace kcts {

/// The failure that a shrinker looks for in smaller cases.
class SoughtFailure {
 public:
  /// If it may be `at_any_line`, its kind is enough.
  explicit SoughtFailure(const Result& failure, bool at_any_line = false);

  [[nodiscard]] bool shows_in(const Result& seen) const;
  /// For each case: three times the runs in which an intermittent failure is expected once.
  [[nodiscard]] int64_t tries() const { return tries_; }

 private:
  std::set<std::string> marks_;
  std::optional<Kind> sufficient_kind_;
  int64_t tries_;
};

}  // namespace kcts
