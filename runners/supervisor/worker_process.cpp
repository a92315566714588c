#include "runners/supervisor/worker_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "runners/worker/implementation.hpp"
#include "runners/worker/serve.hpp"

namespace kcts {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

constexpr double kStartSeconds = 300;
/// A kill by a person or a scheduler is not the implementation's fault, unless it keeps coming.
constexpr int kMostAttempts = 4;
/// For making and judging tensors, which is our own code unless a plug-in has damaged the process.
constexpr double kJudgeSeconds = 3600;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A worker is this program, unless the implementation is Python or is a program itself.
std::vector<std::string> worker_command(const WorkerSetup& setup, const Target& target) {
  // Resolved, so that tools which follow child processes, such as compute-sanitizer, know it.
  const std::filesystem::path self = std::filesystem::canonical("/proc/self/exe");
  const std::string& name = setup.implementation;
  if (is_python(name)) {
    require(name == "torch" || std::filesystem::is_regular_file(name), "{} does not exist", name);
    // A build tree has the package beside the program. Otherwise it must be installed.
    const char* start =
        "import sys; sys.path[0] = sys.argv[1]; import kcts._worker as w; w.main(*sys.argv[2:])";
    return {setup.python, "-u", "-c", start, self.parent_path() / "python", name, target.text()};
  }
  return {is_program(name) ? name : self.string(), "worker"};
}

/// Throws the error that a reply carries, if any.
Json checked(const std::string& line) {
  Json reply = Json::parse(line);
  if (reply.contains("input_error")) throw InputError(reply["input_error"].get<std::string>());
  if (reply.contains("run_error")) throw RunError(reply["run_error"].get<std::string>());
  return reply;
}

}  // namespace

Worker::~Worker() { stop(10); }

void Worker::spawn() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw RunError(fmt::format("cannot start a worker: {}", std::strerror(errno)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kWorkerChannel);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::vector<std::string> command = worker_command(setup_, target_);
  std::vector<char*> words(command.size() + 1);
  std::transform(command.begin(), command.end(), words.begin(),
                 [](auto& word) { return word.data(); });
  const int error = posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  channel_ = ends[0];
  if (error == 0) return;
  process_ = 0;
  close(channel_);
  throw RunError(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
}

bool Worker::start(bool may_be_killed) {
  spawn();
  send({{"target", target_.text()},
        {"implementation", setup_.implementation},
        {"arch_files", setup_.arch_files}});
  const std::string line = receive(kStartSeconds).value_or("");
  if (line.empty()) {
    const std::string ending = stop(1);
    if (killed_from_outside_ && may_be_killed) return false;
    throw RunError(fmt::format("while it loaded {} on {}, the worker {}", setup_.implementation,
                               target_.text(), ending));
  }
  const Json reply = checked(line);
  info_ = {
      reply["device"], reply["driver"], reply["arch"], {reply["wave"], reply["fp8"]}, reply["ops"]};
  return true;
}

std::string Worker::stop(double grace) {
  if (process_ == 0) return {};
  close(channel_);
  received_.clear();
  int status = 0;
  bool forced = false;
  for (const auto start = Clock::now(); waitpid(process_, &status, WNOHANG) == 0;) {
    forced = seconds_since(start) >= grace;
    if (forced) kill(process_, SIGKILL);
    // One that is stuck in a driver cannot even be killed, and must not hold up the run.
    if (seconds_since(start) >= grace + 10) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  process_ = 0;
  killed_from_outside_ =
      !forced && WIFSIGNALED(status) &&
      std::ranges::count(std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP}, WTERMSIG(status)) != 0;
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                     sigdescr_np(WTERMSIG(status)));
}

void Worker::send(const Json& message) const {
  // A worker that has gone shows when its reply is awaited.
  const std::string line = json_line(message);
  ::send(channel_, line.data(), line.size(), MSG_NOSIGNAL);
}

std::optional<std::string> Worker::receive(double seconds) {
  const auto start = Clock::now();
  while (received_.find('\n') == std::string::npos) {
    const double left = seconds - seconds_since(start);
    pollfd waiting = {channel_, POLLIN, 0};
    if (poll(&waiting, 1, static_cast<int>(std::clamp(left * 1000, 0.0, 1000.0))) <= 0) {
      if (left <= 0) return std::nullopt;
      continue;
    }
    std::array<char, 4096> piece{};
    const ssize_t count = read(channel_, piece.data(), piece.size());
    if (count <= 0) return "";
    received_.append(piece.data(), count);
  }
  std::string line = received_.substr(0, received_.find('\n') + 1);
  received_.erase(0, line.size());
  return line;
}

const TargetInfo& Worker::info() {
  for (int attempt = 1; process_ == 0; ++attempt) start(attempt < kMostAttempts);
  return info_;
}

Json Worker::ask(const Json& question) {
  info();
  send(question);
  const std::string line = receive(kStartSeconds).value_or("");
  if (line.empty()) throw RunError(fmt::format("the worker on {} {}", target_.text(), stop(1)));
  return checked(line);
}

Result Worker::run(const Case& c, const Request& request) {
  for (int attempt = 1;; ++attempt) {
    Result result = run_once(c, request);
    if (!was_cut_short(result) || attempt == kMostAttempts) return result;
  }
}

std::optional<Result> Worker::try_run(const Case& c) {
  if (process_ == 0 && !start(true)) return std::nullopt;
  Result result = run_once(c, {});
  return was_cut_short(result) ? std::nullopt : std::optional(std::move(result));
}

Result Worker::run_once(const Case& c, const Request& request) {
  info();
  const auto start = Clock::now();
  send({{"case", c.text()},
        {"threads", request.threads},
        {"explain", request.explain},
        {"dump", request.dump},
        {"bench", request.bench}});
  Result result;
  std::string script;
  bool running = false;
  for (double limit = kJudgeSeconds;;) {
    const std::optional<std::string> line = receive(limit);
    if (!line) {
      stop(0);
      result = Result::failure(Status::timeout,
                               {Kind::timeout, fmt::format("no answer after {:g} s", limit)});
      break;
    }
    if (line->empty() || !Json::accept(*line)) {
      result = Result::failure(
          Status::crash, {Kind::crash, fmt::format("the worker {} {} the implementation", stop(5),
                                                   running ? "in" : "outside")});
      break;
    }
    const Json reply = checked(*line);
    if (reply.contains("status")) {
      result = reply;
      if (reply.contains("restart")) stop(5);
      break;
    }
    if (reply.contains("script")) {
      script = reply["script"];
      continue;
    }
    running = reply["running"];
    const double timeout = request.timeout > 0 ? request.timeout : setup_.timeout;
    limit = running ? timeout * (reply["large"] ? 6 : 1) : kJudgeSeconds;
  }
  result.seconds = seconds_since(start);
  if (is_failure(result.status)) result.script = script;
  return result;
}

}  // namespace kcts
