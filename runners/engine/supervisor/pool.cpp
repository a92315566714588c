#include "runners/engine/supervisor/pool.hpp"

#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>

#include "cases/families/case_space.hpp"

namespace kcts {
namespace {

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

std::optional<Result> try_among_others(Worker& worker, const Case& c, const Request& request,
                                       Machine& machine) {
  std::unique_lock entering(machine.entrance);
  const std::shared_lock together(machine.use);
  entering.unlock();
  return worker.try_run(c, request);
}

Result run_job(Worker& worker, const Job& job, Request request, Machine& machine) {
  // A large case that runs whole gets the device's memory and all the cores to itself.
  if (!job.target.is_emulated() && measure(job.c).is_large()) {
    request.threads = available_cores();
  } else if (auto result = try_among_others(worker, job.c, request, machine)) {
    return std::move(*result);
  }
  // A kill may have been for memory that other cases held, and would then come again.
  return run_alone(worker, job.c, request, machine);
}

class Pool {
 public:
  Pool(const WorkerSetup& setup, const std::vector<Lane>& lanes, PoolOptions options)
      : setup_(setup), options_(std::move(options)), queues_(lanes.size()) {
    const std::scoped_lock lock(state_);
    for (size_t i = 0; i < lanes.size(); ++i) {
      const int usual = lanes[i].is_gpu ? 1 : available_cores();
      for (int n = options_.workers > 0 ? options_.workers : usual; n > 0; --n, ++working_)
        threads_.emplace_back([this, &lane = lanes[i], i] { work(lane, queues_[i]); });
    }
  }

  ~Pool() {
    const std::scoped_lock lock(state_);
    over_ = true;
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// The next result that no running job of its lane comes before; nothing at the end.
  std::optional<std::pair<Job, Result>> take() {
    // A wait with no limit needs GCC 12's libstdc++, which would keep the wheel off RHEL 9.
    for (std::unique_lock lock(state_);; changed_.wait_for(lock, std::chrono::hours(1))) {
      if (error_) std::rethrow_exception(error_);
      for (Queue& queue : queues_) {
        const auto first = queue.finished.begin();
        if (first != queue.finished.end() &&
            (queue.running.empty() || first->first < *queue.running.begin()))
          return std::move(queue.finished.extract(first).mapped());
      }
      if (working_ == 0) return std::nullopt;
    }
  }

 private:
  /// A lane's jobs, by the turn in which they started.
  struct Queue {
    size_t started = 0;
    std::set<size_t> running;
    std::map<size_t, std::pair<Job, Result>> finished;
  };

  void work(const Lane& lane, Queue& queue) {
    Workers workers;
    std::exception_ptr error;
    try {
      while (run_next(lane, queue, workers)) continue;
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(state_);
    if (!error_) error_ = error;
    --working_;
    changed_.notify_one();
  }

  bool run_next(const Lane& lane, Queue& queue, Workers& workers) {
    std::unique_lock lock(state_);
    const std::optional<Job> job = over_ || error_ ? std::nullopt : lane.next();
    if (!job) return false;
    const size_t turn = *queue.running.insert(queue.started++).first;
    std::unique_ptr<Worker>& worker = workers[job->target.text()];
    if (!worker) worker = std::move(options_.spare[job->target.text()]);
    if (!worker) worker = std::make_unique<Worker>(setup_, job->target);
    lock.unlock();

    Result result = options_.test(*job, [&](const TrialOptions& trial) {
      if (trial.in_new_process) worker = std::make_unique<Worker>(setup_, job->target);
      return run_job(*worker, *job, {.with_bits = trial.with_bits}, machine_);
    });
    const bool wanted = !options_.on_finished || options_.on_finished(*job, result);

    lock.lock();
    queue.running.erase(turn);
    if (wanted) queue.finished.try_emplace(turn, *job, std::move(result));
    if (!queue.finished.empty()) changed_.notify_one();
    return true;
  }

  const WorkerSetup& setup_;
  PoolOptions options_;
  Machine machine_;
  std::mutex state_;
  std::condition_variable changed_;
  std::vector<Queue> queues_;
  int working_ = 0;
  bool over_ = false;
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest goes
};

}  // namespace

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_jobs(const WorkerSetup& setup, const std::vector<Lane>& lanes, PoolOptions options,
              const std::function<bool(const Job&, Result&)>& consume) {
  Pool pool(setup, lanes, std::move(options));
  while (auto finished = pool.take()) {
    if (!consume(finished->first, finished->second)) break;
  }
}

}  // namespace kcts
