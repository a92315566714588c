#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

#include "support/error.hpp"

namespace kcts {

/// A TOML table whose getters refuse wrong types and unknown keys, naming the file and line.
class TomlTable {
 public:
  TomlTable(const toml::node& node, const std::vector<std::string>& allowed_keys);

  [[nodiscard]] const toml::node* find(const std::string& key) const { return table_->get(key); }

  /// Sets `value` if `key` is present.
  void read(const std::string& key, std::string& value) const;
  void read(const std::string& key, bool& value) const;
  void read(const std::string& key, int64_t& value, int64_t least, int64_t most) const;
  void read_choice(const std::string& key, std::string& value,
                   const std::vector<std::string>& choices) const;

  void require_keys(const std::vector<std::string>& keys) const;

 private:
  const toml::table* table_;
};

/// Parses a file that must say `version = 1`.
toml::table parse_versioned_toml(std::string_view text, const std::string& path);

/// `text` as a TOML string on one line.
std::string toml_string(const std::string& text);

std::string position_of(const toml::node& node);
const toml::table& as_table(const toml::node& node);
const toml::array& as_array(const toml::node& node);

}  // namespace kcts
