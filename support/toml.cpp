#include "support/toml.hpp"

#include <algorithm>
#include <sstream>

#include "support/text.hpp"

namespace kcts {
namespace {

template <class Value>
void read_value(const toml::node* node, const std::string& key, Value& value, const char* type) {
  if (node == nullptr) return;
  const auto typed = node->value_exact<Value>();
  if (!typed) refuse("{}: '{}' must be {}", position_of(*node), key, type);
  value = *typed;
}

void require_known(const toml::node& node, const std::string& what, const std::string& word,
                   const std::vector<std::string>& known) {
  if (std::count(known.begin(), known.end(), word) != 0) return;
  refuse("{}: unknown {} '{}'; {}", position_of(node), what, excerpt(word),
         suggestion(word, known));
}

/// The position after the string that starts at `start`.
size_t end_of_string(std::string_view text, size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const std::string_view mark =
      std::string_view(triple).substr(0, text.substr(start).starts_with(triple) ? 3 : 1);
  size_t at = start + mark.size();
  while (at < text.size() && !text.substr(at).starts_with(mark))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  // A string of several lines may end in quotes of its own.
  return std::min(mark.size() == 3 ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

/// toml++ limits the nesting of values, but not that of dotted keys, which overflows its stack.
void require_short_keys(std::string_view text, const std::string& path) {
  constexpr int kMostParts = 32;
  int parts = 1;
  for (size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '\n' || letter == '=' || letter == ',') parts = 1;
    if (letter == '.' && ++parts > kMostParts) {
      refuse("{}:{}: a key is past the limit of {} dotted parts", path,
             1 + std::count(text.begin(), text.begin() + at, '\n'), kMostParts);
    }
    at = letter == '"' || letter == '\'' ? end_of_string(text, at)
         : letter == '#'                 ? text.find('\n', at)
                                         : at + 1;
  }
}

}  // namespace

std::string toml_string(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

std::string position_of(const toml::node& node) {
  const auto& source = node.source();
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

const toml::table& as_table(const toml::node& node) {
  require(node.is_table(), "{}: expected a table", position_of(node));
  return *node.as_table();
}

const toml::array& as_array(const toml::node& node) {
  require(node.is_array(), "{}: expected an array", position_of(node));
  return *node.as_array();
}

TomlTable::TomlTable(const toml::node& node, const std::vector<std::string>& allowed_keys)
    : table_(&as_table(node)) {
  for (const auto& [key, value] : *table_) {
    require_known(value, "key", std::string(key.str()), allowed_keys);
  }
}

void TomlTable::read(const std::string& key, std::string& value) const {
  read_value(find(key), key, value, "a string");
}

void TomlTable::read(const std::string& key, bool& value) const {
  read_value(find(key), key, value, "true or false");
}

void TomlTable::read(const std::string& key, int64_t& value, int64_t least, int64_t most) const {
  if (find(key) == nullptr) return;
  read_value(find(key), key, value, "a whole number");
  require(value >= least && value <= most, "{}: '{}' must be from {} to {}, not {}",
          position_of(*find(key)), key, least, most, value);
}

void TomlTable::read_choice(const std::string& key, std::string& value,
                            const std::vector<std::string>& choices) const {
  read(key, value);
  if (find(key) != nullptr) require_known(*find(key), key, value, choices);
}

void TomlTable::require_keys(const std::vector<std::string>& keys) const {
  for (const std::string& key : keys) {
    require(find(key) != nullptr, "{}: '{}' is missing", position_of(*table_), key);
  }
}

toml::table parse_versioned_toml(std::string_view text, const std::string& path) {
  require_short_keys(text, path);
  toml::table root;
  try {
    root = toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: {}", path, error.source().begin.line, error.description());
  }
  require(root.contains("version"), "{}: the first line must be 'version = 1'", path);
  require(root["version"].value_exact<int64_t>() == 1,
          "{}: this release reads only version = 1, with no quotes", path);
  return root;
}

}  // namespace kcts
