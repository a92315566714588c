#pragma once

#include <atomic>
#include <chrono>
#include <deque>

#include "runners/cli/commands/run_options.hpp"
#include "runners/results/run.hpp"

namespace kcts {

/// What the options say of a run, before anything is loaded.
RunHeader subject_of(const RunOptions& options);

/// What a corpus says of a case.
struct Asked {
  std::string reason;
  int64_t times = 1;
};

/// The cases of a run. They are drawn as they are needed, so that a long run takes no more memory.
class RunPlan {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Opens each target, and counts the cases, unless that takes until `count_until`.
  RunPlan(const RunOptions& options, const WorkerSetup& setup, const Expectations& expectations,
          Time count_until);

  /// This shard's jobs that `is_due` accepts, until `deadline`. It is called on one thread at a
  /// time.
  std::vector<Lane> lanes(Time deadline, const std::function<bool(const Job&)>& is_due);
  /// Whether --skip names the job.
  [[nodiscard]] bool skips(const Job& job) const;
  /// The lanes give no more jobs. It may be called on any thread.
  void stop() { is_stopped_ = true; }
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }
  /// What the user's corpus says of a job, if that is where it is from.
  [[nodiscard]] std::string reason_for(const Job& job) const {
    return job.asked ? asked_.at(job.c.text()).reason : "";
  }
  /// Every index is below this.
  [[nodiscard]] int64_t indices() const { return indices_; }
  /// Whether the lanes have given all their jobs.
  [[nodiscard]] bool is_exhausted() const;

  [[nodiscard]] const Traits& traits_on(const Target& target) const {
    return traits_.at(target.text());
  }

  RunHeader header;
  Workers workers;

 private:
  /// The cases of one op on one target.
  struct Source {
    Target target;
    size_t target_number;
    CaseStream cases;
    int64_t next_index;
  };

  void add_target(const Target& target, const Plan& plan, const Expectations& expectations);
  /// The next job of any shard.
  [[nodiscard]] std::optional<Job> draw(Source& source) const;
  void count(const Expectations& expectations, Time until);

  const RunOptions& options_;
  const WorkerSetup& setup_;
  Architectures architectures_;
  std::vector<Target> targets_;
  std::map<std::string, Traits> traits_;  // by target
  Shard shard_;
  std::map<std::string, Asked> asked_;  // the user's own corpus, by the cases' text
  std::vector<std::string> skips_;
  std::vector<Source> sources_;
  std::map<std::string, std::deque<Source*>> turns_;  // by GPU
  int64_t indices_ = 0;
  int64_t too_large_ = 0;
  uint64_t digest_ = 0;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace kcts
