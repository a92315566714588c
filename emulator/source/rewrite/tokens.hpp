#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace kcts::rewrite {

struct Token {
  std::string space;  // what precedes it: blanks, line markers and pragmas
  std::string text;
  bool in_system_header;
  std::string after = {};  // inserted code, which searches do not see
};

bool is_name(const std::string& text);

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

inline bool is_attribute(const std::string& word) {
  return word == "alignas" || word == "__attribute__";
}

/// Preprocessed source. A search that runs off either end throws std::out_of_range.
class Tokens {
 public:
  explicit Tokens(const std::string& source);

  [[nodiscard]] size_t size() const { return tokens_.size(); }
  Token& at(size_t i) { return tokens_.at(i); }
  std::string& text(size_t i) { return at(i).text; }

  /// Removes tokens [first, end), leaving their line breaks, and returns them on one line.
  std::string cut(size_t first, size_t end);
  /// The bracket that matches the one at `i`, which may open or close.
  size_t partner(size_t i);
  [[nodiscard]] std::string source() const;

 private:
  std::vector<Token> tokens_;
};

}  // namespace kcts::rewrite
