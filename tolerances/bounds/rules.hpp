// The table of tolerance rules, one for each op. docs/tolerances.md gives their format.
#pragma once

#include <map>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// How an op's outputs are compared, on any architecture.
struct ToleranceRule {
  enum class Unit : uint8_t { matrix, f32, output };

  /// A place where a kernel may add terms, and the most that it may add there at a time.
  struct Step {
    Unit unit;
    Index interval = kMostElements;
  };

  std::string name;  // of the op
  /// For the elements that are not sums.
  bool nan_payloads_matter = false;
  /// By the value of the op's `accumulate` attribute, or under "always" if it has none. Empty for
  /// an op that adds nothing.
  std::map<std::string, std::vector<Step>> accumulators;
};

/// Adds a rule written as those in tolerances/ops are. Refuses bad text, and an op that has a rule
/// already. Any thread may call it at any time.
void add_tolerance_rule(const std::string& op, std::string_view toml_text);

/// Refuses an op that has none. The result stays valid as the table grows.
const ToleranceRule& tolerance_rule(const std::string& op);

}  // namespace kcts
