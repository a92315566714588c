#pragma once

#include <span>

#include "runners/supervisor/worker_process.hpp"

namespace kcts {

struct Job {
  Target target;
  Case c;
};

/// The processors that this process may use.
int available_cores();

/// Runs jobs on `workers` processes for each target, and gives the results to `consume` on the
/// calling thread, in the order of `jobs`. Stops early if `consume` returns false.
void run_jobs(const WorkerSetup& setup, std::span<const Job> jobs, int workers,
              const std::function<bool(const Job&, Result&)>& consume);

}  // namespace kcts
