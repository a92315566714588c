#pragma once

#include <chrono>

#include "runners/engine/supervisor/triage.hpp"
#include "runners/results/summary.hpp"

namespace kcts {

/// A heading, then the findings or the reason, indented.
std::string describe(const Job& job, const Result& result, const std::string& remark = "");
/// The options that a replay needs besides its case and target, each after a space.
std::string replay_options(const WorkerSetup& setup);
/// The command that runs a job again.
std::string replay_line(const Job& job, const WorkerSetup& setup);
/// A failure as its reader needs it.
std::string describe(const Diagnosis& diagnosis, const Target& target, const WorkerSetup& setup);

/// Shows a run as it goes: a progress line on a terminal, and plain lines in a log.
class Console {
 public:
  /// `planned` has the number of cases of each op and target, as far as they were counted.
  Console(const Summary& summary, std::map<Summary::Key, size_t> planned);

  /// For a result that the summary has just been given.
  void show(const Job& job, const Result& result);
  void print(const std::string& text);
  /// The failures that the summary has so far.
  void print_problems();
  /// Prints the table by op and target, and the verdict. The time is the console's own by default.
  void conclude(std::optional<double> seconds = std::nullopt);

 private:
  void print_table();
  void print_notes();

  const Summary& summary_;
  std::map<Summary::Key, size_t> planned_;
  std::set<std::string> stale_;  // shown already
  bool is_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_shown_ = start_;
};

}  // namespace kcts
