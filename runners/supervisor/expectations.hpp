#pragma once

#include "runners/supervisor/pool.hpp"

namespace kcts {

/// Known failures, from the file given with `--expect`. docs/commands.md has its format.
class Expectations {
 public:
  Expectations() = default;
  explicit Expectations(const std::string& path);

  /// Turns a failure into `xfail` if every finding is excused, and otherwise drops the excused
  /// findings. Turns a pass that was expected to fail into `xpass`.
  void apply(const Job& job, Result& result) const;

 private:
  struct Entry {
    bool must_fail = false;
    std::string op = "*";
    std::string target = "*";
    std::string case_text = "*";
    Settings fields;
    std::optional<Kind> kind;
    std::string reason;

    [[nodiscard]] bool covers(const Job& job) const;
  };

  std::vector<Entry> entries_;
};

}  // namespace kcts
