#include "runners/cli/foreground.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {

CommandEnd run_in_foreground(std::vector<std::string> command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  sigset_t awaited;
  sigset_t earlier;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, there would be no status to wait for
  sigprocmask(SIG_BLOCK, &awaited, &earlier);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &earlier);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  int status = 0;
  while (error == 0 && waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    // What a terminal sends has reached the child too.
    if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL)
      kill(child, info.si_signo);
  }
  sigprocmask(SIG_SETMASK, &earlier, nullptr);
  require(error == 0, "cannot run '{}': {}", excerpt(command[0]), std::strerror(error));

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (WIFEXITED(status)) return {WEXITSTATUS(status), "", time.count()};
  return {128 + WTERMSIG(status), strsignal(WTERMSIG(status)), time.count()};
}

}  // namespace kcts
