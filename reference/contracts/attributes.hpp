#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "reference/numbers/formats.hpp"

namespace kcts {

using Settings = std::map<std::string, std::string>;

/// A named setting of an op: one of a few words, a number, or a list of whole numbers.
struct Attribute {
  enum class Type : uint8_t { choice, integer, real, list };

  std::string name;
  Type type;
  std::string fallback;  // the default; empty if the attribute must be given
  std::string meaning;
  std::vector<std::string> choices = {};
  bool is_signed = false;
  /// The op gained it after its release. An implementation cannot decline what it has never heard
  /// of, so this keeps its default unless the implementation's constraints name other values.
  bool is_opt_in = false;
  /// A case field that gives operands another rank. Constraints are about tensors of the default
  /// rank, unless they name this.
  bool sets_rank = false;
  /// The values that are drawn only for an implementation whose constraints name them.
  std::vector<std::string> opt_in_values = {};
  /// For a preset: what it gives the other attributes, given them all. It changes only those that
  /// are at their defaults.
  std::function<Settings(const Settings&)> implies = nullptr;
  /// Constraints that ask for a preset hold this at its default, unless they name it too.
  bool yields_to_preset = false;
  /// Takes the place of the default where a user's own outputs are judged, and no preset is named.
  std::string when_checking = {};
  /// For a size: a valid case has a multiple of this, and at least `least`.
  int64_t multiple = 1;
  int64_t least = 0;

  /// The first choice is the default.
  static Attribute choice(std::string name, const std::vector<std::string>& choices,
                          std::string meaning);
  static Attribute flag(std::string name, std::string meaning);
  static Attribute dtype(std::string name, const DTypes& choices, std::string meaning);
  /// Numbers are finite and not negative, unless `with_sign` is used.
  static Attribute integer(std::string name, std::string fallback, std::string meaning);
  static Attribute real(std::string name, std::string fallback, std::string meaning);
  /// Spelt `0/8/128x16`: the last part stands for sixteen times 128.
  static Attribute list(std::string name, std::string fallback, std::string meaning);

  [[nodiscard]] Attribute with_sign() const;
  [[nodiscard]] Attribute required() const;
  /// `samples` are the values to draw for a number.
  [[nodiscard]] Attribute opt_in(std::vector<std::string> samples = {}) const;
  /// With more choices, which the op gained after its release.
  [[nodiscard]] Attribute gaining(const std::vector<std::string>& more) const;

  /// The nearest such size that is no smaller.
  [[nodiscard]] int64_t fitted(int64_t size) const {
    return (std::max(size, least) + multiple - 1) / multiple * multiple;
  }
  [[nodiscard]] bool needs_opt_in(const std::string& value) const;

  /// The one spelling of a value; refuses values that the attribute does not take.
  [[nodiscard]] std::string canonical(const std::string& value) const;
};

std::vector<int64_t> parse_list(const std::string& text, const std::string& name);
std::string list_text(const std::vector<int64_t>& values);

/// Parses `key=value` words; refuses a key that is given twice.
Settings parse_settings(const std::vector<std::string>& words);

/// A checked value for every attribute of an op.
class Attributes {
 public:
  Attributes() = default;
  Attributes(const std::vector<Attribute>& known, const Settings& given);
  /// Here a preset implies nothing.
  static Attributes as_stated(const std::vector<Attribute>& known, const Settings& given);

  /// With what a preset implies.
  [[nodiscard]] const Settings& all() const { return values_; }
  /// Without it.
  [[nodiscard]] const Settings& stated() const { return stated_.empty() ? values_ : stated_; }
  [[nodiscard]] const std::string& word(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] bool flag(const std::string& name) const { return word(name) == "true"; }
  [[nodiscard]] DType dtype(const std::string& name) const { return parse_dtype(word(name)); }
  [[nodiscard]] int64_t integer(const std::string& name) const;
  [[nodiscard]] double real(const std::string& name) const;
  [[nodiscard]] std::vector<int64_t> list(const std::string& name) const {
    return parse_list(word(name), name);
  }

 private:
  Settings stated_;  // empty if the op has no preset
  Settings values_;
};

}  // namespace kcts
