#pragma once

#include <mutex>

#include "runners/engine/supervisor/expectations.hpp"

namespace kcts {

/// Runs a case as often as it takes to tell a solid failure from an intermittent one. Any thread
/// may use it.
class Repeater {
 public:
  /// Every case runs `times` times, and its exact outputs must have the same bits in each.
  Repeater(const Expectations& expectations, int64_t times)
      : expectations_(expectations), times_(times) {}

  /// The worst of the results, with the expectations applied.
  Result test(const Job& job, const Trial& trial);

 private:
  /// What is known of the failures of an op, target and cause.
  struct History {
    int seen = 0;
    bool has_intermittent = false;
  };

  class Series;
  void confirm(const Job& job, Series& series);

  const Expectations& expectations_;
  int64_t times_;
  std::mutex mutex_;
  std::map<uint64_t, History> histories_;
};

}  // namespace kcts
