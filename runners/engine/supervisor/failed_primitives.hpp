#pragma once

#include <span>

#include "runners/results/summary.hpp"

namespace kcts {

/// The primitives that failed the basics tier on each target, and the failures that they explain.
class FailedPrimitives {
 public:
  explicit FailedPrimitives(std::span<const Summary> runs);

  /// Those that the failure's kernels use, and that could have caused a failure of its kind.
  [[nodiscard]] std::vector<std::string> used_by(const Record& failure) const;
  /// The primitive at the root of a failure; empty if there is none.
  [[nodiscard]] std::string to_blame_for(const Record& failure) const;

 private:
  struct Failed {
    size_t count = 0;
    std::set<Kind> kinds;
    std::vector<const Record*> examples;  // one for each set of primitives that its tests use
  };

  /// Whether a test of it failed that uses no other failed primitive.
  [[nodiscard]] bool is_root(const std::string& target, const std::string& primitive) const;

  std::map<std::pair<std::string, std::string>, Failed> failed_;  // by target and name
};

}  // namespace kcts
