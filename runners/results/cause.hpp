#pragma once

#include <span>

#include "runners/results/summary.hpp"

namespace kcts {

/// Failures that seem to have one cause, or the cases of one stale expectation. It points into the
/// summaries in which it was found.
struct Cause {
  /// Its failures in one op on one target.
  struct Part {
    const Summary* run;
    size_t count;
    size_t intermittent;
    Record smallest;
    std::vector<std::string> failed_primitives = {};  // among those that its kernels use

    [[nodiscard]] Summary::Key key() const { return {smallest.op(), smallest.target}; }
    [[nodiscard]] std::string replay_line() const { return run->replay_line(smallest); }
    /// What the smallest case showed, indented.
    [[nodiscard]] std::string evidence() const;
  };

  std::vector<Part> parts;               // the one that shows it best comes first
  std::string primitive = {};            // of the basics tier, if that is what is broken
  std::vector<std::string> shared = {};  // what its failures have, and most passing cases lack
  bool is_inferred = false;              // nothing but `shared` ties its ops together

  [[nodiscard]] size_t count() const;
  [[nodiscard]] bool is_stale() const { return !is_failure(parts.front().smallest.result.status); }
  /// The primitive or the ops, and the targets.
  [[nodiscard]] std::string title() const;
  /// Such as `12 cases of wrong-value`.
  [[nodiscard]] std::string tally() const;
  /// Which ops and cases it affects, and how often; empty if the title says all.
  [[nodiscard]] std::string extent() const;
  /// The records whose smallest cases stand for it in a corpus.
  [[nodiscard]] std::vector<Record> examples() const;
};

/// Runs, and the causes of all their failures, largest first.
struct Reported {
  std::span<const Summary> runs;
  std::vector<Cause> causes;
};

}  // namespace kcts
