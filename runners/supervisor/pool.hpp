#pragma once

#include <span>

#include "runners/supervisor/worker_process.hpp"

namespace kcts {

struct Job {
  Target target;
  Case c;
  int64_t index = 0;  // in the run's plan
};

/// The processors that this process may use.
int available_cores();

struct PoolOptions {
  /// Processes for each GPU, and for all other targets together. 0 means one for a GPU, and
  /// otherwise one a core.
  int workers = 0;
  /// Is asked before each job, which is left out if it says no.
  std::function<bool()> may_start = nullptr;
  /// Is given each result as soon as there is one, on any thread.
  std::function<void(const Job&, Result&)> on_finished = nullptr;
};

/// Runs jobs, those of different GPUs side by side. Gives the results to `consume` on the calling
/// thread, in the order of `jobs`, and stops early if it returns false.
void run_jobs(const WorkerSetup& setup, std::span<const Job> jobs, const PoolOptions& options,
              const std::function<bool(const Job&, Result&)>& consume);

}  // namespace kcts
