#pragma once

#include <set>

#include "cases/family.hpp"
#include "runners/reports/run.hpp"

namespace kcts {

/// What the console and every report say of a run.
class Summary {
 public:
  struct Row {
    size_t done = 0;
    size_t sampled = 0;
    std::array<size_t, kStatusNames.size()> counts{};
    double bound_share = 0;
    double seconds = 0;
    bool conservative = false;
    bool tested = false;
    size_t edges = 0;
    Edges unreached;
    std::map<std::string, size_t> unsupported;  // by reason
    std::map<std::string, size_t> known;        // expected failures, by reason

    [[nodiscard]] size_t count(Status status) const {
      return counts.at(static_cast<size_t>(status));
    }
    /// Failures, and passes that make an expectation stale.
    [[nodiscard]] size_t problems() const;
    [[nodiscard]] std::string counts_text() const;
    /// The share of the bound, with a star if that is conservative.
    [[nodiscard]] std::string bound_text() const;
    [[nodiscard]] std::string edges_text() const;
  };

  /// Failures with one op, target, kind and shrunk case; or the passes of one stale expectation.
  struct Problem {
    Record first;
    size_t count;

    [[nodiscard]] std::string kind() const;
    [[nodiscard]] std::string evidence() const;
  };

  using Key = std::pair<std::string, std::string>;  // an op and a target

  explicit Summary(RunHeader run_header) : header(std::move(run_header)) {}
  explicit Summary(const Run& run);

  void add(const Record& record, const Case& c);

  [[nodiscard]] ExitStatus status() const;
  /// PASS, FAIL, INCOMPLETE or NOTHING WAS TESTED, and then the counts.
  [[nodiscard]] std::string verdict() const;
  /// Says how many planned cases have no result; empty if none.
  [[nodiscard]] std::string shortfall() const;
  [[nodiscard]] std::vector<std::string> untested_targets() const;
  [[nodiscard]] std::string label(const std::string& target) const {
    return header.target(target).label();
  }
  [[nodiscard]] std::string replay_line(const Record& record) const;
  /// The implementation, tier, seed and shard.
  [[nodiscard]] std::string title() const;

  RunHeader header;
  std::map<Key, Row> rows;
  Row total;
  std::map<std::pair<Key, std::string>, Problem> problems;
};

}  // namespace kcts
