#pragma once

#include <set>

#include "cases/text/case.hpp"

namespace kcts {

/// Where an implementation says it can run, as conditions on the fields of an op's cases:
/// `k%16,m>=1,n<=4096,format=e4m3fn|e5m2`, with `;` between alternatives. An alternative holds for
/// no opt-in value that it does not name, and for no other rank. `rank=*` stands for all of a
/// field's values.
class Constraints {
 public:
  Constraints() = default;
  /// Refuses an unknown field or value.
  Constraints(const std::string& op, const std::string& text);

  /// A valid case near `c` that meets the conditions; `c` itself if none is found. One that meets
  /// them already stays as it is, except that some take up the opt-in values that are declared.
  [[nodiscard]] Case nearest_to(const Case& c) const;
  /// The same, but a case that meets the conditions never changes.
  [[nodiscard]] Case moved_inside(const Case& c) const;
  /// `c` with other sizes, which are moved to meet the first alternative.
  [[nodiscard]] Case with_sizes_inside(const Case& c, const Settings& sizes) const;
  /// Each on its own. With no conditions there is one.
  [[nodiscard]] std::vector<Constraints> alternatives() const;
  /// `c`, but with no rank that the conditions never name.
  [[nodiscard]] Case in_known_ranks(Case c) const;
  [[nodiscard]] bool hold_for(const Case& c) const;
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether some alternative leaves a choice free, or lists this value of it.
  [[nodiscard]] bool allow(const std::string& field, const std::string& value) const;
  /// The same for an opt-in value, which takes a condition.
  [[nodiscard]] bool declare(const std::string& field, const std::string& value) const {
    return names(field) && allow(field, value);
  }
  [[nodiscard]] bool names(const std::string& field) const { return named_.contains(field); }
  /// A setting of `c`, such as `recipe=any`, that the implementation may never have heard of or has
  /// ruled out by naming others. Empty if there is none.
  [[nodiscard]] std::string undeclared_in(const Case& c) const;

 private:
  struct Condition {
    std::string field;
    std::vector<std::string> values;  // empty for a condition on sizes, or if any will do
    bool is_free = false;
    Index multiple = 1;
    Index least = 0;
    Index most = kMostElements;

    [[nodiscard]] bool admits(const std::string& value) const;
  };
  using Alternative = std::vector<Condition>;  // one for each field

  static Condition parse(const std::string& op, const std::string& text);
  static void merge(Alternative& conditions, const Condition& more);
  static void add_unspoken(Alternative& conditions, const std::string& op);
  static Case moved(Case c, const Alternative& conditions, uint64_t key);

  std::string text_;
  std::set<std::string> named_;
  std::vector<Alternative> alternatives_;
};

}  // namespace kcts
