#include "runners/engine/supervisor/repeater.hpp"

#include <algorithm>
#include <utility>

#include "cases/families/case_space.hpp"
#include "runners/engine/supervisor/triage.hpp"

namespace kcts {

/// The runs of one case.
class Repeater::Series {
 public:
  Series(const Job& job, const Trial& trial, const Expectations& expectations, bool compares_bits)
      : job_(job), trial_(trial), expectations_(expectations), compares_bits_(compares_bits) {}

  /// Whether this run failed.
  bool run(bool in_new_process = false) {
    Result result = trial_({.with_bits = compares_bits_, .in_new_process = in_new_process});
    if (const uint64_t bits = std::exchange(result.bits, 0);
        bits != 0 && !is_failure(result.status))
      ++runs_by_bits_[bits];
    expectations_.apply(job_, result);
    const bool fails = is_failure(result.status);
    failed += fails ? 1 : 0;
    if (runs++ == 0 || weight_of(result) > weight_of(worst)) worst = std::move(result);
    return fails;
  }

  /// Fails a case whose runs were each right, but did not agree.
  void compare_bits() {
    if (failed > 0 || runs_by_bits_.size() < 2) return;
    int64_t usual = 0;
    for (const auto& entry : runs_by_bits_) usual = std::max(usual, entry.second);
    failed = runs - usual;
    worst.status = Status::fail;
    worst.reason.clear();
    worst.findings = {
        {Kind::wrong_value,
         fmt::format("the op is exact, but {} runs gave {} different outputs, each of "
                     "which is right alone, as NaNs with different payloads are",
                     runs, runs_by_bits_.size()),
         {"bits differ between runs"}}};
    expectations_.apply(job_, worst);
  }

  Result worst;
  int64_t runs = 0;
  int64_t failed = 0;

 private:
  static int weight_of(const Result& result) {
    return is_failure(result.status) ? 2 : result.status == Status::xfail ? 1 : 0;
  }

  const Job& job_;
  const Trial& trial_;
  const Expectations& expectations_;
  bool compares_bits_;
  std::map<uint64_t, int64_t> runs_by_bits_;
};

Result Repeater::test(const Job& job, const Trial& trial) {
  const int64_t times = std::max(times_, job.times);
  Series series(job, trial, expectations_, times > 1);
  series.run();
  // Each crash costs a process, and each hang a timeout.
  const auto is_settled = [&] {
    return !has_run(series.worst.status) || (series.worst.status != Status::fail &&
                                             series.failed == series.runs && series.runs >= 3);
  };
  while (series.runs < times && !is_settled()) series.run();
  series.compare_bits();
  if (series.runs == 1 && series.failed == 1) confirm(job, series);
  Result& result = series.worst;
  result.intermittent = is_failure(result.status) && series.failed < series.runs;
  if (result.intermittent || times > 1) {
    result.runs = series.runs;
    result.failed_runs = series.failed;
  }
  if (result.intermittent) expectations_.apply(job, result);  // some excuse only these
  return std::move(result);
}

void Repeater::confirm(const Job& job, Series& series) {
  constexpr int kMostThorough = 3;
  constexpr int64_t kRunsToCount = 25;
  if (series.worst.status == Status::timeout) return;  // the shrinker runs the first one again
  const uint64_t group = Triage::group_of({job.c.text(), job.target.text(), 0, series.worst});
  std::unique_lock lock(mutex_);
  const History history = histories_[group];
  ++histories_[group].seen;
  lock.unlock();

  const bool is_large = measure(job.c).is_large();
  const bool is_dear = is_large || series.worst.status == Status::crash;
  const bool is_thorough = history.has_intermittent || history.seen < kMostThorough;
  const int64_t runs = is_dear ? (is_thorough ? 2 : 1) : is_thorough ? kRunsToCount : 2;
  while (series.runs < runs && series.run()) continue;
  if (series.failed == series.runs) return;
  while (series.runs < (is_large ? 4 : kRunsToCount)) series.run();
  // What goes wrong in the first call of a process alone is there in every replay.
  if (!history.has_intermittent && series.failed == 1 && series.run(true) && series.run(true) &&
      series.run(true)) {
    series.runs = series.failed;
    return;
  }
  lock.lock();
  histories_[group].has_intermittent = true;
}

}  // namespace kcts
