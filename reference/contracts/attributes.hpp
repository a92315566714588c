#pragma once

#include <map>
#include <string>
#include <vector>

#include "reference/numbers/formats.hpp"

namespace kcts {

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
  [[nodiscard]] Attribute opt_in() const;

  /// The one spelling of a value; refuses values that the attribute does not take.
  [[nodiscard]] std::string canonical(const std::string& value) const;
};

std::vector<int64_t> parse_list(const std::string& text, const std::string& name);
std::string list_text(const std::vector<int64_t>& values);

using Settings = std::map<std::string, std::string>;

/// Parses `key=value` words; refuses a key that is given twice.
Settings parse_settings(const std::vector<std::string>& words);

/// A checked value for every attribute of an op.
class Attributes {
 public:
  Attributes() = default;
  Attributes(const std::vector<Attribute>& known, const Settings& given);

  [[nodiscard]] const Settings& all() const { return values_; }
  [[nodiscard]] const std::string& word(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] bool flag(const std::string& name) const { return word(name) == "true"; }
  [[nodiscard]] DType dtype(const std::string& name) const { return parse_dtype(word(name)); }
  [[nodiscard]] int64_t integer(const std::string& name) const;
  [[nodiscard]] double real(const std::string& name) const;
  [[nodiscard]] std::vector<int64_t> list(const std::string& name) const {
    return parse_list(word(name), name);
  }

 private:
  Settings values_;
};

}  // namespace kcts
