#pragma once

#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/results/run.hpp"
#include "support/text.hpp"

namespace kcts {

struct ReplayCommandOptions {
  std::vector<std::string> words;  // a case with spaces in it needs no quotes
  TargetOptions targets;
  ImplementationOptions implementation;
  TensorOptions tensors;
  std::string dump;
  bool shrinks = false;
  int64_t shrink_time = SelectionOptions().shrink_time;
  int64_t repeat = 0;  // 0 leaves it to a replay line
  std::string out;

  void declare(OptionList& list);
  [[nodiscard]] std::string subject() const { return join(words, " "); }
  [[nodiscard]] RunHeader subject_header() const;
};

/// What is to be replayed, and what was asked for but cannot be.
class Replays {
 public:
  explicit Replays(const ReplayCommandOptions& options);

  WorkerSetup setup;
  int64_t repeat;
  std::vector<Job> jobs;
  std::vector<std::string> unknown;            // cases from a build with other ops
  std::map<std::string, std::string> reasons;  // for which cases were saved

 private:
  /// A file never chooses what is loaded. Nor may a failure seem mended by testing something else.
  void heed(const ReplayOptions& recorded);
  /// All the cases share their workers.
  void heed_features(const ReplayOptions& recorded);
  void add_job(const Target& target, const Case& c);
  void add(const Case& c, const std::string& target);
  void add_line(const PastedCase& pasted);
  void add_failures(const Run& run);

  const ReplayCommandOptions& options_;
  Architectures architectures_;
  std::vector<Case> anywhere_;  // on the targets of the command line
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace kcts
