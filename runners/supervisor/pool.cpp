#include "runners/supervisor/pool.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "cases/problem.hpp"

namespace kcts {
namespace {

/// Jobs that share workers: one GPU's, or those that run on the host's cores.
struct Lane {
  std::vector<size_t> jobs;
  std::atomic<size_t> next = 0;
};

struct Machine {
  std::shared_mutex use;
  /// Holds back new cases, which would otherwise overtake one that waits to be alone.
  std::mutex entrance;
};

Result run_alone(Worker& worker, const Case& c, const Request& request, Machine& machine) {
  const std::scoped_lock closed(machine.entrance);
  const std::scoped_lock alone(machine.use);
  return worker.run(c, request);
}

std::optional<Result> try_among_others(Worker& worker, const Case& c, Machine& machine) {
  std::unique_lock entering(machine.entrance);
  const std::shared_lock together(machine.use);
  entering.unlock();
  return worker.try_run(c);
}

Result run_job(Worker& worker, const Job& job, Machine& machine) {
  // A large case that runs whole gets the device's memory and all the cores to itself.
  if (!job.target.is_emulated() && Problem(job.c).is_large())
    return run_alone(worker, job.c, {.threads = available_cores()}, machine);
  if (auto result = try_among_others(worker, job.c, machine)) return std::move(*result);
  // The kill may have been for memory that other cases held, and would then come again.
  return run_alone(worker, job.c, {}, machine);
}

}  // namespace

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_jobs(const WorkerSetup& setup, std::span<const Job> jobs, const PoolOptions& options,
              const std::function<bool(const Job&, Result&)>& consume) {
  std::vector<std::promise<std::optional<Result>>> promises(jobs.size());
  std::vector<std::future<std::optional<Result>>> results;
  std::map<std::string, Lane> lanes;  // by GPU
  for (size_t i = 0; i < jobs.size(); ++i) {
    results.push_back(promises[i].get_future());
    lanes[jobs[i].target.capacity() == Capacity::gpu ? jobs[i].target.text() : ""].jobs.push_back(
        i);
  }
  Machine machine;
  std::atomic<bool> over = false;

  const auto work = [&](const std::stop_token& stop, Lane* lane) {
    std::map<std::string, Worker> by_target;
    for (size_t turn = lane->next++; turn < lane->jobs.size() && !stop.stop_requested();
         turn = lane->next++) {
      const size_t i = lane->jobs[turn];
      const Job& job = jobs[i];
      try {
        std::optional<Result> result;
        if (!over && (!options.may_start || options.may_start())) {
          result =
              run_job(by_target.try_emplace(job.target.text(), setup, job.target).first->second,
                      job, machine);
          if (options.on_finished) options.on_finished(job, *result);
        }
        promises[i].set_value(std::move(result));
      } catch (const std::exception&) {
        over = true;
        promises[i].set_exception(std::current_exception());
      }
    }
  };
  std::vector<std::jthread> threads;
  for (auto& [gpu, lane] : lanes) {
    const size_t workers = options.workers > 0 ? options.workers
                           : gpu.empty()       ? available_cores()
                                               : 1;
    for (size_t i = 0; i < std::min(workers, lane.jobs.size()); ++i)
      threads.emplace_back(work, &lane);
  }
  for (size_t i = 0; i < jobs.size(); ++i) {
    std::optional<Result> result = results[i].get();
    if (result && !consume(jobs[i], *result)) break;
  }
  over = true;
}

}  // namespace kcts
