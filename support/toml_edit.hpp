// Changes values in the text of a TOML file. Printing a parsed document would lose its comments.
#pragma once

#include <string>
#include <vector>

namespace kcts {

struct TomlUpdate {
  std::string text;
  /// Each old value, as `key = value`.
  std::vector<std::string> replaced;
};

/// `text` with every value of `changes`, which is one table under its header. Both are valid TOML,
/// and end their last lines. A table that is new is appended as it was written.
TomlUpdate update_toml(const std::string& text, const std::string& changes);

}  // namespace kcts
