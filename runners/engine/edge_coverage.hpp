// Results hold cases as text. Which edges they reached takes the ops' generators to tell.
#pragma once

#include "cases/families/family.hpp"
#include "runners/results/summary.hpp"

namespace kcts {

/// Nothing if the text is from a build that has other ops or fields.
std::optional<Case> known_case(const std::string& text);

/// Finds the edges of each op that no case has reached on a target.
class EdgeCoverage {
 public:
  void add(const Record& record);
  /// The same, where the record's case is at hand.
  void add(const Record& record, const Case& c);
  /// Fills in the edges of the summary's rows. An op that this build does not know has none.
  void report_in(Summary& summary) const;

 private:
  struct Tally {
    size_t edges = 0;
    Edges unreached;
  };

  std::map<Summary::Key, Tally> tallies_;
};

/// Of a results file, or of the one in a folder, with its edges.
Summary read_summary(const std::string& path);

}  // namespace kcts
