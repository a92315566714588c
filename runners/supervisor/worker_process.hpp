#pragma once

#include <sys/types.h>

#include <optional>

#include "runners/result.hpp"
#include "runners/target.hpp"

namespace kcts {

struct WorkerSetup {
  std::string implementation = "builtin";
  std::string python = "python3";
  std::vector<std::string> arch_files;
  double timeout = 10;  // seconds for one call of the implementation; six times that if it is large
};

/// What a worker found when it opened its target.
struct TargetInfo {
  std::string device;
  std::string driver;
  std::string arch;
  Traits traits;
  std::map<std::string, std::string> ops;  // those that are offered, with their constraints
  std::string digest = {};                 // of the implementation's code
};

struct Request {
  int threads = 1;
  bool explain = false;
  std::string dump = {};
  double timeout = 0;  // 0 for the setup's
  bool bench = false;
};

/// A long-lived process that runs cases. When it crashes or hangs, that case's result says so, and
/// the next case gets a new process.
class Worker {
 public:
  Worker(WorkerSetup setup, Target target) : setup_(std::move(setup)), target_(std::move(target)) {}
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Throws if the target or the implementation cannot be opened.
  const TargetInfo& info();
  /// Tries again, a few times, if the process is killed from outside.
  Result run(const Case& c, const Request& request = {});
  /// Tries once. Gives nothing if the process is killed from outside.
  std::optional<Result> try_run(const Case& c);
  /// A request that is not a case. Throws if the worker does not answer.
  nlohmann::ordered_json ask(const nlohmann::ordered_json& question);

 private:
  Result run_once(const Case& c, const Request& request);
  bool was_cut_short(const Result& result) const {
    return result.status == Status::crash && killed_from_outside_;
  }
  /// False if the process was killed from outside and `may_be_killed`. Throws on other failures.
  bool start(bool may_be_killed);
  void spawn();
  /// Gives the process `grace` seconds to end by itself, and says how it ended.
  std::string stop(double grace);
  void send(const nlohmann::ordered_json& message) const;
  /// A line; empty if the process has gone; nothing if the time ran out.
  std::optional<std::string> receive(double seconds);

  WorkerSetup setup_;
  Target target_;
  TargetInfo info_;
  pid_t process_ = 0;
  bool killed_from_outside_ = false;  // the last process
  int channel_ = -1;
  std::string received_;
};

}  // namespace kcts
