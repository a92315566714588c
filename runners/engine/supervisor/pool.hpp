#pragma once

#include <memory>

#include "runners/engine/supervisor/worker_process.hpp"

namespace kcts {

struct Job {
  Target target;
  Case c;
  int64_t index = 0;   // its order in the run's plan
  bool asked = false;  // the user named this case, so it must run
  int64_t times = 1;   // that a corpus asks it to run
};

/// The processors that this process may use.
int available_cores();

/// Jobs that share workers: one GPU's, or those that run on the host's cores.
struct Lane {
  bool is_gpu;
  /// Gives nothing once there are no more. It is called on one thread at a time.
  std::function<std::optional<Job>()> next;
};

/// By target.
using Workers = std::map<std::string, std::unique_ptr<Worker>>;

/// What one run of a case is to do.
struct TrialOptions {
  bool with_bits = false;
  bool in_new_process = false;
};
/// Runs a case once.
using Trial = std::function<Result(const TrialOptions&)>;

struct PoolOptions {
  /// Processes for each lane. 0 means one for a GPU, and otherwise one a core.
  int workers = 0;
  /// Is given each result as soon as there is one, on any thread, and says whether to consume it.
  std::function<bool(const Job&, Result&)> on_finished = nullptr;
  /// Running already, and used before others are started.
  Workers spare = {};
  /// Gives a job's result, from as many trials as it needs. It is called on any thread.
  std::function<Result(const Job&, const Trial&)> test = [](const Job&, const Trial& trial) {
    return trial({});
  };
};

/// Runs the lanes side by side. Gives results to `consume` on the calling thread, in the order of
/// their lane, and stops early if it returns false.
void run_jobs(const WorkerSetup& setup, const std::vector<Lane>& lanes, PoolOptions options,
              const std::function<bool(const Job&, Result&)>& consume);

}  // namespace kcts
