#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// Where an implementation says it can run, as conditions on the fields of an op's cases:
/// `k%16,m>=1,n<=4096,format=e4m3fn|e5m2`, with `;` between alternatives. An alternative that does
/// not name an opt-in attribute, or a field that sets a rank, holds only for its default. `rank=*`
/// stands for all of a field's values.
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

 private:
  struct Condition {
    std::string field;
    std::vector<std::string> values;  // empty for a condition on sizes
    Index multiple = 1;
    Index least = 0;
    Index most = kMostElements;

    [[nodiscard]] bool admits(const std::string& value) const;
  };
  using Alternative = std::vector<Condition>;  // one for each field

  static Condition parse(const std::string& op, const std::string& text);
  static void merge(Alternative& conditions, const Condition& more);
  static Case moved(Case c, const Alternative& conditions, uint64_t key);

  std::string text_;
  std::vector<Alternative> alternatives_;
};

}  // namespace kcts
