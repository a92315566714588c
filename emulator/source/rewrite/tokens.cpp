#include "tokens.hpp"

#include <cctype>

namespace kcts::rewrite {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}

size_t end_of_token(const std::string& source, size_t start) {
  size_t end = start;
  if (is_word_letter(source[start])) {
    const bool number = std::isdigit(static_cast<unsigned char>(source[start])) != 0;
    while (is_word_letter(source[end]) || (number && (source[end] == '\'' || source[end] == '.')))
      ++end;
    if (source[end] != '"' || source[end - 1] != 'R') return end;
    const std::string closer = ")" + source.substr(end + 1, source.find('(', end) - end - 1) + "\"";
    return std::min(source.find(closer, end), source.size() - closer.size()) + closer.size();
  }
  if (source[start] == '"' || source[start] == '\'') {
    for (++end; end < source.size() && source[end] != source[start]; ++end)
      end += source[end] == '\\' ? 1 : 0;
    return std::min(end + 1, source.size());
  }
  return start +
         (source.compare(start, 2, "::") == 0 || source.compare(start, 2, "->") == 0 ? 2 : 1);
}

}  // namespace

bool is_name(const std::string& text) {
  return !text.empty() && is_word_letter(text[0]) &&
         std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

Tokens::Tokens(const std::string& source) {
  bool in_system_header = false;
  size_t space = 0;
  for (size_t at = 0; at < source.size();) {
    if (source[at] == '#') {
      const size_t end = std::min(source.find('\n', at), source.size());
      const std::string line = source.substr(at, end - at);
      // GCC also marks the expansion of a system macro, in the middle of a user's line, as system.
      if (line.starts_with("# "))
        in_system_header = line.find(" 3", line.rfind('"')) != std::string::npos;
      at = end;
    } else if (std::isspace(static_cast<unsigned char>(source[at])) != 0) {
      ++at;
    } else {
      const size_t end = end_of_token(source, at);
      tokens_.push_back(
          {source.substr(space, at - space), source.substr(at, end - at), in_system_header});
      space = at = end;
    }
  }
  tokens_.push_back({source.substr(space), "", true});
}

std::string Tokens::cut(size_t first, size_t end) {
  std::string words;
  for (size_t i = first; i < end; ++i) {
    words += (i > first && !at(i).space.empty() ? " " : "") + std::move(text(i));
    text(i).clear();
  }
  return words;
}

size_t Tokens::partner(size_t i) {
  constexpr std::string_view kBrackets = "()[]{}<>";
  const std::string self = text(i);
  const size_t which = kBrackets.find(self);
  const std::string other(1, kBrackets.at(which ^ 1));
  const int direction = which % 2 == 0 ? 1 : -1;
  const bool angles = self == "<" || self == ">";
  for (int depth = 0;; i += direction) {
    // Within round brackets, < and > are operators.
    if (angles && text(i) == (direction > 0 ? "(" : ")")) i = partner(i);
    depth += text(i) == self ? 1 : text(i) == other ? -1 : 0;
    if (depth == 0) return i;
  }
}

std::string Tokens::source() const {
  std::string result;
  for (const Token& token : tokens_)
    result.append(token.space).append(token.text).append(token.after);
  return result;
}

}  // namespace kcts::rewrite
