#include "runners/supervisor/pool.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <shared_mutex>
#include <thread>

#include "cases/problem.hpp"

namespace kcts {

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_jobs(const WorkerSetup& setup, std::span<const Job> jobs, int workers,
              const std::function<bool(const Job&, Result&)>& consume) {
  std::vector<std::promise<Result>> promises(jobs.size());
  std::vector<std::future<Result>> results;
  results.reserve(jobs.size());
  for (auto& promise : promises) results.push_back(promise.get_future());
  std::atomic<size_t> next = 0;
  std::shared_mutex machine;

  const auto run_job = [&](Worker& worker, const Job& job) {
    // A large case that runs whole gets the device's memory and all the cores to itself.
    if (!job.target.is_emulated() && Problem(job.c).is_large()) {
      const std::unique_lock alone(machine);
      return worker.run(job.c, {.threads = available_cores()});
    }
    const std::shared_lock together(machine);
    return worker.run(job.c);
  };
  const auto work = [&](const std::stop_token& stop) {
    std::map<std::string, Worker> by_target;
    for (size_t i = next++; i < jobs.size() && !stop.stop_requested(); i = next++) {
      try {
        const Target& target = jobs[i].target;
        promises[i].set_value(
            run_job(by_target.try_emplace(target.text(), setup, target).first->second, jobs[i]));
      } catch (const std::exception&) {
        promises[i].set_exception(std::current_exception());
        return;
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min<size_t>(workers, jobs.size())) threads.emplace_back(work);
  for (size_t i = 0; i < jobs.size(); ++i) {
    Result result = results[i].get();
    if (!consume(jobs[i], result)) break;
  }
  next = jobs.size();
}

}  // namespace kcts
