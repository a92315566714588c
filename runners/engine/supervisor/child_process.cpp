#include "runners/engine/supervisor/child_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <span>

#include "runners/engine/supervisor/keeper.hpp"
#include "runners/engine/worker/serve.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<Clock, Seconds>;

Deadline in(double seconds) { return Clock::now() + Seconds(seconds); }

/// False if the deadline comes before any of them can be read.
bool await(std::span<pollfd> sources, Deadline deadline) {
  for (;;) {
    const double left = Seconds(deadline - Clock::now()).count();
    const auto milliseconds = static_cast<int>(std::clamp(left * 1000 + 1, 0.0, 1000.0));
    if (poll(sources.data(), sources.size(), milliseconds) > 0) return true;
    if (left <= 0) return false;
  }
}

[[noreturn]] void fail_to_start(int error) {
  throw RunError(fmt::format("cannot start a worker: {}", std::strerror(error)));
}

std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  return ends;
}

Ending ending_of(int status, bool forced) {
  if (!WIFSIGNALED(status)) return {fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int number = WTERMSIG(status);
  const char* name = sigdescr_np(number);
  return {fmt::format("was killed by signal {} ({})", number, name == nullptr ? "unnamed" : name),
          !forced && std::ranges::count(std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP}, number) != 0};
}

/// This process's variables, with `changes`, each as NAME=VALUE.
std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

/// Ends with a null.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](auto& text) { return text.data(); });
  return pointers;
}

}  // namespace

std::string this_program() { return std::filesystem::canonical("/proc/self/exe"); }

ChildProcess::ChildProcess(std::vector<std::string> command, const Environment& changes) {
  command.insert(command.begin(), {this_program(), kKeepCommand});
  const std::vector<char*> words = pointers_to(command);
  std::vector<std::string> environment = environment_with(changes);
  const std::array<int, 2> channel = socket_pair();
  const std::array<int, 2> lifeline = socket_pair();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, lifeline[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel[1], kWorkerChannel);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&keeper_, words[0], &actions, nullptr, words.data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(channel[1]);
  close(lifeline[1]);
  channel_ = channel[0];
  lifeline_ = lifeline[0];
  if (error == 0) return;
  close(channel_);
  close(lifeline_);
  fail_to_start(error);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only formatting could throw, for want of memory
ChildProcess::~ChildProcess() {
  if (keeper_ != 0) stop(10);
}

void ChildProcess::send(const std::string& line) const {
  ::send(channel_, line.data(), line.size(), MSG_NOSIGNAL);
}

std::optional<std::string> ChildProcess::receive(double seconds) {
  const Deadline deadline = in(seconds);
  size_t end = received_.find('\n');
  while (end == std::string::npos) {
    std::array<pollfd, 2> sources = {{{channel_, POLLIN, 0}, {lifeline_, POLLIN, 0}}};
    if (!await(sources, deadline)) return std::nullopt;
    std::array<char, 4096> piece{};
    const ssize_t count = recv(channel_, piece.data(), piece.size(), MSG_DONTWAIT);
    if (count <= 0) return "";
    received_.append(piece.data(), count);
    end = received_.find('\n', received_.size() - count);
  }
  std::string line = received_.substr(0, end + 1);
  received_.erase(0, line.size());
  return line;
}

Ending ChildProcess::stop(double grace) {
  close(channel_);
  std::array<pollfd, 1> report = {{{lifeline_, POLLIN, 0}}};
  const bool forced = !await(report, in(grace));
  shutdown(lifeline_, SHUT_WR);
  int status = SIGKILL;
  // One that is stuck in a driver cannot even be killed, and must not hold up the run.
  if (await(report, in(10))) {
    // A keeper that says nothing was killed itself, and took the worker with it.
    const bool reported = read(lifeline_, &status, sizeof status) == sizeof status;
    waitpid(keeper_, reported ? nullptr : &status, 0);
  }
  close(lifeline_);
  keeper_ = 0;
  return ending_of(status, forced);
}

}  // namespace kcts
