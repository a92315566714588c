#pragma once

#include <map>

#include "runners/results/run.hpp"
#include "runners/results/verdict.hpp"

namespace kcts {

/// What a replay line needs, after a space, to show an intermittent failure again.
std::string repeat_option(const Result& failure);

/// What the console and every report say of a run.
class Summary {
 public:
  /// The first few hundred in the plan, by index and case, so that a long run takes no more memory.
  using Samples = std::map<std::pair<int64_t, std::string>, Record>;

  struct Row {
    Counts counts;
    double bound_share = 0;
    double seconds = 0;
    bool conservative = false;
    bool tests_primitives = false;
    size_t without_matrix_unit = 0;  // among the passes
    size_t edges = 0;                // that the op's generator aims at; 0 if they are not known
    std::vector<std::string> unreached;
    Samples passes;
    std::vector<Finding> warnings;  // of the first case that has any
    /// The cases that neither pass nor fail, by status and reason.
    std::map<Status, std::map<std::string, size_t>> reasons;

    [[nodiscard]] std::map<std::string, size_t> reasons_for(Status status) const;
    /// The share of the bound, with a star if that is conservative.
    [[nodiscard]] std::string bound_text() const;
    [[nodiscard]] std::string edges_text() const;
  };

  /// Failures of one op and target whose first findings have the same marks; or the cases of one
  /// stale expectation.
  struct Problem {
    size_t count = 0;
    size_t intermittent = 0;
    Samples samples;
  };

  using Key = std::pair<std::string, std::string>;  // an op and a target

  explicit Summary(RunHeader run_header) : header(std::move(run_header)) {}
  explicit Summary(const Run& run);

  void add(const Record& record);
  /// Takes what has been learnt of a failure since it was added.
  void amend(const Record& failure);

  [[nodiscard]] Circumstances circumstances() const;
  [[nodiscard]] Verdict verdict() const { return conclude(total.counts, circumstances()); }
  /// Says how many planned cases have no result; empty if none.
  [[nodiscard]] std::string shortfall() const;
  [[nodiscard]] bool is_on_host(const std::string& target) const {
    return by_target.contains(target) && by_target.at(target).is_all_on_host();
  }
  /// The target, and whether it was emulated or the host did its work.
  [[nodiscard]] std::string label(const std::string& target) const;
  [[nodiscard]] std::string replay_line(const Record& record) const;
  /// The implementation, tier, seed and shard.
  [[nodiscard]] std::string title() const;

  /// What built and ran the kernels: a line for kcts, and one for each target.
  [[nodiscard]] std::vector<std::string> provenance() const;

  RunHeader header;
  std::map<Key, Row> rows;
  Row total;
  std::map<std::string, Counts> by_target;
  /// By op and target, then by marks, and then by the primitives that they test and use.
  std::map<std::tuple<Key, std::set<std::string>, std::string>, Problem> problems;
  std::map<Status, std::set<std::string>> primitives_not_run;
  std::vector<std::string> asked_in_vain;  // the user's own cases that did not run
};

}  // namespace kcts
