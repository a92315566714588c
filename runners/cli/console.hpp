#pragma once

#include <chrono>

#include "runners/engine/supervisor/triage.hpp"
#include "runners/results/summary.hpp"

namespace kcts {

/// A path for a shell, which expands a `~` only where it is not quoted.
std::string path_argument(const std::string& path);
/// A heading, then the findings or the reason, indented.
std::string describe(const Job& job, const Result& result, const std::string& remark = "");
/// The options that a replay needs besides its case and target, each after a space.
std::string replay_options(const WorkerSetup& setup);
/// The command that runs a job again.
std::string replay_line(const Job& job, const WorkerSetup& setup);
/// A job's failure in its smallest form, which has the `result`, and how to run that again.
std::string describe(const Job& job, const Shrunk& shrunk, const Result& result,
                     const WorkerSetup& setup);

/// Shows a run as it goes. Progress goes to standard error, as a line that rewrites itself on a
/// terminal, and as a few lines in a log.
class Console {
 public:
  explicit Console(const Summary& summary);
  ~Console() { erase_progress(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  /// What is run, and where.
  void introduce();
  /// For the first failure of its kind. Only the very first is shown at once, until the run is
  /// long.
  void announce(const Job& job, const Result& failure);
  /// For a job whose result the summary has just been given.
  void show_progress(const Job& job);
  void print(const std::string& text);
  void print_progress(const std::string& line);

 private:
  void erase_progress();
  /// A log gets a line for each quarter of the run, and more if those are far apart.
  [[nodiscard]] bool is_progress_due() const;

  const Summary& summary_;
  std::vector<std::string> notices_;  // still to be shown
  bool has_announced_ = false;
  bool is_terminal_;
  bool has_progress_line_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_shown_ = start_;
};

}  // namespace kcts
