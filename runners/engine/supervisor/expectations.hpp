#pragma once

#include <unordered_map>

#include "runners/engine/supervisor/waiver.hpp"

namespace kcts {

/// Known failures, from the files given with `--expect`.
class Expectations {
 public:
  Expectations() = default;
  Expectations(const std::vector<std::string>& paths, const WaiverScope& scope);

  /// Turns a failure into `xfail` if every finding is excused, and otherwise drops the excused
  /// findings. Turns a case that had to fail, and did not, into `xpass`.
  void apply(const Job& job, Result& result) const;

  /// The cases that must fail on a target. A run includes them, so that it sees when they pass.
  [[nodiscard]] std::vector<Case> witnesses(const Target& target) const;
  /// Changes with anything in an entry that can change a verdict.
  [[nodiscard]] uint64_t digest() const;

  /// Is shown the jobs of a run, and finds the entries that nothing in it holds to account.
  class Census {
   public:
    explicit Census(const Expectations& expectations) : all_(expectations) {}

    void see(const Job& job);
    /// The entries with no witness that are for an op and a target of the run.
    [[nodiscard]] int64_t unwitnessed() const { return std::ssize(without_witness()); }
    /// Describes those of them that must fail, and match no case.
    [[nodiscard]] std::vector<std::string> unmatched() const;

   private:
    [[nodiscard]] std::vector<const Waiver*> without_witness() const;

    const Expectations& all_;
    std::map<std::pair<std::string, std::string>, Job> examples_;  // by op and target
    std::set<const Waiver*> matched_;
  };

 private:
  /// In the order of the files.
  [[nodiscard]] std::vector<const Waiver*> covering(const Job& job) const;

  std::vector<Waiver> waivers_;
  /// By a case, by a `field=value` or by an op that a job must have, so that few need a look.
  std::unordered_multimap<std::string, size_t> index_;
};

}  // namespace kcts
