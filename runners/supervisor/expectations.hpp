#pragma once

#include "runners/supervisor/pool.hpp"

namespace kcts {

/// Known failures, from the files given with `--expect`. docs/gates.md has their format.
class Expectations {
 public:
  Expectations() = default;
  /// Keeps the entries that are for this implementation and tier. An empty tier stands for any.
  Expectations(const std::vector<std::string>& paths, const std::string& implementation,
               const std::string& tier);

  /// Turns a failure into `xfail` if every finding is excused, and otherwise drops the excused
  /// findings. Turns a pass that was expected to fail into `xpass`.
  void apply(const Job& job, Result& result) const;

  /// The cases that must fail on a target. A run includes them, so that it sees when they pass.
  [[nodiscard]] std::vector<Case> witnesses(const Target& target) const;
  /// Describes each entry that must fail, and is for an op and a target that `jobs` have, but
  /// matches none of them.
  [[nodiscard]] std::vector<std::string> unmatched(std::span<const Job> jobs) const;
  /// Changes with anything in an entry that can change a verdict.
  [[nodiscard]] uint64_t digest() const;

 private:
  struct Entry {
    bool must_fail = false;
    std::string op = "*";
    std::string target = "*";
    std::string case_text = "*";
    Settings fields;
    std::optional<Kind> kind;
    std::optional<Case> witness;
    std::string reason;
    std::string position;

    [[nodiscard]] bool is_for(const Job& job) const;
    [[nodiscard]] bool is_witness(const Job& job) const;
    [[nodiscard]] bool covers(const Job& job) const;
  };

  void add_file(const std::string& path, const std::string& implementation,
                const std::string& tier);

  std::vector<Entry> entries_;
};

}  // namespace kcts
