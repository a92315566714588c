#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kcts {

/// Everything that the command line can say. Each command reads its own part.
struct Options {
  std::vector<std::string> targets;
  std::vector<std::string> arch_files;
  std::string implementation = "builtin";
  bool names_implementation = false;         // as against leaving the default
  std::vector<std::string> implementations;  // side by side
  std::string python = "python3";
  std::vector<std::string> ops;
  std::vector<std::string> faults;
  std::vector<std::string> corpus_files;
  std::string tier = "smoke";
  std::string seed = "0";
  int64_t cases = 0;
  int64_t most_bytes = 0;
  int jobs = 0;
  std::optional<double> timeout;
  std::optional<double> warm_up;
  bool fail_fast = false;
  bool resume = false;
  bool spread = false;
  int64_t budget = 0;        // seconds; 0 for none
  int64_t shrink_time = 60;  // seconds
  std::string shard;
  double must_run = 0;  // the share of each op's cases
  std::string part;
  std::vector<std::string> expect_files;
  std::string reason;
  std::string out;
  std::string dump;

  std::string subject;  // an op, a case, a file of cases, or what to list
  std::vector<std::string> subjects;
  std::vector<std::string> settings;
  std::string in;
  std::string got;
  std::string arch;
};

/// For the folder of a run or a merge that was refused before it began.
void withdraw_verdict_in(const std::string& folder);

// Each returns an ExitStatus.
int run_command(const Options& options);
int replay_command(const Options& options);
int eval_command(const Options& options);
int check_command(const Options& options);
int list_command(const Options& options);
int audit_command(const Options& options);
int bench_command(const Options& options);
int probe_command(const Options& options);
int merge_command(const Options& options);
int report_command(const Options& options);
int diff_command(const Options& options);
int draft_command(const Options& options);
int save_command(const Options& options);

}  // namespace kcts
