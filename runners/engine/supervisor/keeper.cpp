#include "runners/engine/supervisor/keeper.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "runners/engine/worker/serve.hpp"

namespace kcts {
namespace {

constexpr int kLifeline = STDIN_FILENO;

/// A child's end, and the signals to pass on: not those that are ignored, as under nohup.
sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  return signals;
}

[[noreturn]] void fail_to_start(const char* program) {
  send_run_error(fmt::format("cannot start {}: {}", program, std::strerror(errno)));
  _exit(1);
}

pid_t start_worker(char** command, const sigset_t& mask) {
  const pid_t keeper = getpid();
  const pid_t worker = fork();
  if (worker < 0) fail_to_start(command[0]);
  if (worker > 0) return worker;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(1);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  execvp(command[0], command);
  fail_to_start(command[0]);
}

int wait_for(pid_t worker, int signals) {
  std::array<pollfd, 2> sources = {{{signals, POLLIN, 0}, {kLifeline, POLLIN, 0}}};
  for (;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == worker) return status;
    }
    if (poll(sources.data(), sources.size(), -1) <= 0) continue;
    if (sources[1].revents != 0) {
      kill(worker, SIGKILL);
      sources[1].fd = -1;
    }
    signalfd_siginfo signal = {};
    if (sources[0].revents != 0 && read(signals, &signal, sizeof signal) > 0 &&
        signal.ssi_signo != SIGCHLD)
      kill(worker, static_cast<int>(signal.ssi_signo));
  }
}

bool has_child(idtype_t type, id_t id) {
  siginfo_t ignored = {};
  return waitid(type, id, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// The children of a descendant that dies become this process's, so each round ends a generation.
void end_descendants() {
  while (has_child(P_ALL, 0)) {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), {}, 10));
      if (process > 0 && has_child(P_PID, process)) kill(process, SIGKILL);
    }
    wait(nullptr);
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
}

}  // namespace

int keep(char** command) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t watched = watched_signals();
  sigset_t before;
  sigprocmask(SIG_BLOCK, &watched, &before);
  const int signals = signalfd(-1, &watched, SFD_CLOEXEC);
  if (signals < 0) fail_to_start(command[0]);
  const pid_t worker = start_worker(command, before);
  close(kWorkerChannel);
  setpgid(0, 0);  // to outlast a kill of the supervisor's whole group

  const int status = wait_for(worker, signals);
  end_descendants();
  send(kLifeline, &status, sizeof status, MSG_NOSIGNAL);
  return 0;
}

}  // namespace kcts
