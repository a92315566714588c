// One entry of an expectations file. docs/gates.md has the format.
#pragma once

#include "arch/expectation_file.hpp"
#include "runners/engine/supervisor/pool.hpp"
#include "runners/results/symptoms.hpp"

namespace kcts {

/// One of the terms of `where`: `fill=edges|bits`, `cols>=33` or `k<=128`.
struct Condition {
  std::string field;
  std::vector<std::string> globs = {};  // none for a bound on a size
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  static Condition parse(std::string_view text);
  [[nodiscard]] bool holds(const Case& c) const;
  [[nodiscard]] std::string text() const;
};

/// A field as `>=` and `<=` see it: a list counts as its largest entry.
double size_of(const Case& c, const std::string& field);

struct Waiver {
  bool must_fail = false;
  bool is_intermittent = false;  // it covers only such failures
  std::string op = "*";
  std::string target = "*";
  std::vector<std::string> cases = {};  // globs, or cases' texts; none for any
  std::vector<Condition> conditions = {};
  std::set<std::string> exceptions = {};
  std::optional<Kind> kind = std::nullopt;
  std::vector<std::string> symptoms = {};  // globs; none for any
  std::optional<Case> witness = std::nullopt;
  std::string reason = {};
  std::string position = {};

  /// Whether it is about the job's op and target.
  [[nodiscard]] bool is_for(const Job& job) const;
  [[nodiscard]] bool is_witness(const Job& job) const;
  [[nodiscard]] bool covers(const Job& job, const std::string& case_text) const;
  [[nodiscard]] bool is_of_kind(const Finding& finding) const {
    return !kind || finding.kind == kind;
  }
  [[nodiscard]] bool names(const std::string& symptom) const;
};

/// What decides which entries of a file apply.
struct WaiverScope {
  std::string implementation;
  std::string tier;                    // empty for any
  const Architectures* architectures;  // null if entries may name targets that are unknown here
};

/// Checks every entry, and gives those that apply.
std::vector<Waiver> read_waivers(const std::string& path, const WaiverScope& scope);

}  // namespace kcts
