#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>

#include "runners/engine/supervisor/child_process.hpp"
#include "runners/engine/supervisor/patience.hpp"
#include "runners/engine/target.hpp"
#include "runners/engine/worker/messages.hpp"

namespace kcts {

struct WorkerSetup {
  std::string implementation = "builtin";
  std::string python = "python3";
  std::vector<std::string> arch_files;
  std::vector<std::string> without = {};  // features, as Without names them
  std::string kernels = {};  // the folder that the suite's kernels come from; empty if built in
  double timeout = 10;  // seconds for one call of the implementation; six times that if it is large
  /// Seconds for a call that compiles first. By default, 30 times the timeout and at least 30.
  std::optional<double> warm_up = std::nullopt;
  /// No call is waited for past its timeout after this.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  /// Of the implementation's file. All the workers of a run must load the same code.
  std::optional<std::filesystem::file_time_type> written = std::nullopt;
  /// Shared by the copies of a setup, so that a hang costs the long limit once in a run.
  std::shared_ptr<Patience> patience = std::make_shared<Patience>();
};

/// When an implementation's file was last written; nothing if it has none.
std::optional<std::filesystem::file_time_type> time_written(const std::string& implementation);

/// What a worker found when it opened its target.
struct TargetInfo : message::Opened {
  std::string digest;  // of the implementation's code
};

struct Request {
  int threads = 1;
  bool explain = false;
  std::string dump = {};
  double timeout = 0;  // 0 for the setup's
  bool bench = false;
  bool with_bits = false;
  emu::Experiment experiment = {};
  std::function<void(emu::Survey&)> on_survey = nullptr;
};

/// A long-lived process that runs cases. When it crashes or hangs, that case's result says so, and
/// the next case gets a new process.
class Worker {
 public:
  Worker(WorkerSetup setup, Target target) : setup_(std::move(setup)), target_(std::move(target)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Throws if the target or the implementation cannot be opened. The first call reads all of the
  /// implementation's code, in a process that has run no case.
  const TargetInfo& info();
  /// The same without the digest, and so quicker.
  const message::Opened& opened() {
    ensure_started();
    return info_;
  }
  /// Tries again, a few times, if the process is killed from outside.
  Result run(const Case& c, const Request& request = {});
  /// Tries once. Gives nothing if the process is killed from outside.
  std::optional<Result> try_run(const Case& c, const Request& request = {});
  /// A request that is not a case. Throws if the worker does not answer.
  template <class Question>
  auto ask(const Question& question) {
    return std::get<typename Question::Reply>(reply_to(question));
  }

 private:
  /// A result, and how long the implementation's first call for it took.
  struct Attempt {
    Result result;
    double seconds = 0;
    bool was_late = false;
    bool large = false;
  };

  message::FromWorker reply_to(const message::ToWorker& question);
  Result run_once(const Case& c, const Request& request);
  /// The first call gets more than its timeout if it `may_warm_up`.
  Attempt attempt(const Case& c, const Request& request, bool may_warm_up);
  /// The seconds to go on waiting for a call that is past its `limit`.
  double time_to_warm_up(const Case& c, const Request& request, double limit);
  /// Whether the request has a short timeout, with which to find hangs quickly.
  bool hunts_hang(const Request& request) const {
    return request.timeout > 0 && request.timeout < setup_.timeout;
  }
  Patience::Key key_of(const Case& c) const {
    return {setup_.implementation + " " + target_.text(), c.op()};
  }
  bool was_cut_short(const Result& result) const {
    return result.status == Status::crash && killed_from_outside_;
  }
  /// False if the process was killed from outside and `may_be_killed`. Throws on other failures.
  bool start(bool may_be_killed, bool with_digest = false);
  void ensure_started(bool with_digest = false);
  /// Gives the process `grace` seconds to end by itself, and says how it ended.
  std::string stop(double grace);

  WorkerSetup setup_;
  Target target_;
  TargetInfo info_;
  std::unique_ptr<ChildProcess> process_;
  bool killed_from_outside_ = false;  // the last process
};

}  // namespace kcts
