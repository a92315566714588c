#pragma once

#include <chrono>
#include <set>

#include "cases/family.hpp"
#include "runners/supervisor/triage.hpp"

namespace kcts {

/// A heading, then the findings or the reason, indented.
std::string describe(const Job& job, const Result& result, const std::string& remark = "");
/// The command that runs a job again.
std::string replay_line(const Job& job, const WorkerSetup& setup);
/// A failure as its reader needs it.
std::string describe(const Diagnosis& diagnosis, const Target& target, const WorkerSetup& setup);

/// Shows a run as it goes: a progress line on a terminal, and plain lines in a log.
class Console {
 public:
  explicit Console(const std::vector<Job>& jobs);

  void record(const Job& job, const Result& result);
  void print(const std::string& text);
  /// Prints the summary by op and target, and returns the run's exit status.
  ExitStatus conclude(const std::vector<Target>& targets, bool list_all_edges);

 private:
  struct Row {
    size_t planned = 0;
    size_t done = 0;
    size_t sampled = 0;
    std::array<size_t, kStatusNames.size()> counts{};
    double bound_share = 0;
    bool conservative = false;
    size_t edges = 0;
    Edges unreached;
    std::set<std::string> reasons;  // for unsupported

    [[nodiscard]] std::string counts_text() const;
  };

  void print_table();
  void print_notes(bool list_all_edges);

  std::map<std::pair<std::string, std::string>, Row> rows_;  // by op and target's label
  Row total_;
  size_t failures_ = 0;
  std::set<std::string> tested_targets_;
  bool is_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_shown_ = start_;
};

}  // namespace kcts
