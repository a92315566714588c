// Reads expectation files, for the suite's runs and for stand-alone programs on the emulator.
// docs/gates.md has the format.
#pragma once

#include <optional>

#include "arch/architectures.hpp"
#include "support/finding.hpp"

namespace kcts {

/// One `[[waive]]` or `[[expect]]`. The keys that select cases are left as text.
struct ExpectationEntry {
  std::string position;    // file:line
  bool must_fail = false;  // an `[[expect]]`
  std::string reason;
  std::string implementation = "*";
  std::string target = "*";
  std::optional<Kind> kind;
  std::vector<std::string> symptoms;  // globs; none for any

  std::string op;
  std::string tier;
  std::string where;
  std::string witness;
  std::vector<std::string> cases;
  std::vector<std::string> exceptions;
  bool is_intermittent = false;  // it covers only failures that do not always come

  /// An implementation is known by its file's name, whichever folder the entry or `path` names.
  [[nodiscard]] bool is_for_implementation(const std::string& path) const;
  [[nodiscard]] bool selects_cases() const;
};

/// Refuses a file that cannot be read, or has a malformed entry. Given `architectures`, a target
/// such as emu:MI300X gets the table's spelling, so that it can be matched as text.
std::vector<ExpectationEntry> read_expectation_file(const std::string& path,
                                                    const Architectures* architectures);

inline bool is_glob(const std::string& text) {
  return text.find_first_of("*?[\\") != std::string::npos;
}

}  // namespace kcts
