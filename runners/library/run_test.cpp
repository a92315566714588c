// kcts_run_test: from the command of one test to its outcome and its report.
#include <kcts/test_program.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "runners/results/paths.hpp"
#include "runners/results/verdict.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// A file in memory, for one stream of a child. Unlike a pipe, it needs no reader meanwhile.
class Capture {
 public:
  Capture() : file_(memfd_create("kcts", MFD_CLOEXEC)) {
    if (file_ < 0) throw RunError(fmt::format("cannot keep its output: {}", std::strerror(errno)));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(file_); }

  [[nodiscard]] int file() const { return file_; }

  /// The last of what was written.
  [[nodiscard]] Lines lines(off_t most_bytes) const {
    const off_t size = lseek(file_, 0, SEEK_END);
    std::string text(std::min(size, most_bytes), '\0');
    text.resize(
        std::max<ssize_t>(pread(file_, text.data(), text.size(), size - std::ssize(text)), 0));
    std::erase(text, '\0');
    if (size > most_bytes) text.insert(0, "...");
    return trim(text).empty() ? Lines() : split(trim(text), '\n');
  }

 private:
  int file_;
};

/// Its status, as `waitpid` gives it.
int run_to_end(const char* const* command, const Capture& output, const Capture& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.file(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.file(), STDERR_FILENO);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, command[0], &actions, nullptr, const_cast<char**>(command), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw RunError(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR)
      throw RunError(fmt::format("cannot wait for {}: {}", command[0], std::strerror(errno)));
  }
  return status;
}

/// How a shell reaches this kcts: by its name alone if that finds it, or else by its path.
std::string spelling_of(const std::string& kcts) {
  if (kcts.find('/') == std::string::npos) return kcts;
  const char* folders = std::getenv("PATH");
  std::error_code ignored;
  for (const fs::path folder : split(folders == nullptr ? "" : folders, ':')) {
    if (!fs::is_regular_file(folder / "kcts", ignored)) continue;
    if (folder.is_absolute() && fs::equivalent(folder / "kcts", kcts, ignored)) return "kcts";
    break;
  }
  const std::string path = fs::absolute(kcts);
  return shell_quote(path) == path ? without_home(path) : shell_quote(path);
}

/// Such as `[10/40] cast on cpu, 0 failed`, which is of no use afterwards.
bool is_progress(const std::string& line) {
  return matches_glob(R"(\[*/*\] * on *, * failed)", line);
}

struct Ended {
  kcts_test_outcome outcome;
  std::string report;
};

Ended run_test(const char* const* command) {
  const Capture output;
  const Capture errors;
  const int status = run_to_end(command, output, errors);

  Lines lines = output.lines(1 << 20);
  // Exit status 0 is not enough, as `--help` has that too.
  const bool has_passed = status == 0 && !lines.empty() && lines.back().starts_with("PASS");
  const bool is_skipped = WIFEXITED(status) && WEXITSTATUS(status) == kSkipped;
  for (std::string& line : lines) {
    const size_t at = std::min(line.find("kcts replay "), line.find("kcts report "));
    if (at != std::string::npos) line.replace(at, std::strlen("kcts"), spelling_of(command[0]));
  }
  // These have the reason for a refusal, and what the implementation printed.
  Lines more = errors.lines(4096);
  std::erase_if(more, is_progress);
  if (!more.empty() && !lines.empty()) lines.emplace_back("On standard error:");
  lines.insert(lines.end(), more.begin(), more.end());
  if (WIFSIGNALED(status))
    lines.push_back(fmt::format("kcts was killed by signal {}", WTERMSIG(status)));
  if (status == 0 && !has_passed) lines.emplace_back("kcts gave no verdict, so nothing was tested");
  return {has_passed   ? KCTS_TEST_PASSED
          : is_skipped ? KCTS_TEST_SKIPPED
                       : KCTS_TEST_FAILED,
          join(lines, "\n")};
}

}  // namespace
}  // namespace kcts

kcts_test_outcome kcts_run_test(const char* const* command,
                                void (*explain)(void* user, const char* text), void* user) {
  kcts::Ended ended = {KCTS_TEST_FAILED, ""};
  kcts::guarded([&] { return ended = kcts::run_test(command), 0; },
                [&](const char* reason) { ended.report = reason; });
  explain(user, kcts::valid_utf8(ended.report).c_str());
  return ended.outcome;
}
