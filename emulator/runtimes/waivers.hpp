#pragma once

#include "arch/expectation_file.hpp"

namespace kcts::emu {

/// The entries of expectation files that are for a stand-alone program: those that select no cases.
class __attribute__((visibility("default"))) Waivers {
 public:
  /// Refuses a file that cannot be read, or has a bad entry.
  void add_file(const std::string& path, const std::string& program,
                const Architectures& architectures = {});

  /// Notes that the program acts as this target.
  void visit(const std::string& target);
  /// The reason of an entry that excuses the finding, if any does.
  std::optional<std::string> excuse(const Finding& finding, const std::string& target);
  /// Prints the finding on standard error, and returns whether it is excused.
  bool announce(const Finding& finding, const std::string& target);
  /// Describes each `[[expect]]` that is for a visited target, and has excused nothing.
  [[nodiscard]] std::vector<std::string> stale() const;

 private:
  struct Entry : ExpectationEntry {
    bool is_visited = false;
    bool is_used = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace kcts::emu
