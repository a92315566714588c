#include "emulator/ptx/lexer.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr size_t kLongestQuoted = 60;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$'; }
bool is_in_name(char c) { return is_letter(c) || is_digit(c); }

}  // namespace

Lexer::Lexer(std::string_view text, std::string name) : text_(text), name_(std::move(name)) {
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  scan();
}

void Lexer::skip_blanks() {
  const auto follows = [&](std::string_view words) {
    return position_ < text_.size() && text_.substr(position_).starts_with(words);
  };
  for (;;) {
    const char c = at(position_);
    if (c == '\n' || c == ' ' || c == '\t' || c == '\r' || c == '\f') {
      line_ += c == '\n' ? 1 : 0;
      ++position_;
    } else if (c == '/' && at(position_ + 1) == '/') {
      if (follows("// begin inline asm")) is_in_inline_assembly_ = true;
      if (follows("// end inline asm")) is_in_inline_assembly_ = false;
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (is_in_inline_assembly_ && (follows(".loc\t") || follows(".loc "))) {
      // LLVM gives each line of inline assembly the next line of the source. That is other code,
      // unless the assembly was written out there, as Triton's never is.
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && at(position_ + 1) == '*') {
      const size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) fail_at(line_, "a comment never ends");
      line_ += std::count(&text_[position_], &text_[end], '\n');
      position_ = end + 2;
    } else {
      return;
    }
  }
}

void Lexer::scan_text() {
  const size_t first = ++position_;
  while (at(position_) != '"') {
    if (position_ >= text_.size() || at(position_) == '\n') fail_at(line_, "a string never ends");
    position_ += at(position_) == '\\' ? 2 : 1;
  }
  next_ = {Token::Form::text, text_.substr(first, position_++ - first), line_};
}

void Lexer::scan() {
  skip_blanks();
  const size_t first = position_;
  const char c = at(first);
  if (c == '\0' && text_.find_first_not_of('\0', first) == std::string_view::npos) {
    next_ = {Token::Form::end, {}, line_};
    return;
  }
  if (c == '"') return scan_text();
  Token::Form form = Token::Form::mark;
  ++position_;
  if (is_digit(c) || (c == '.' && is_digit(at(position_)))) {
    form = Token::Form::number;
    const bool is_hex = c == '0' && is_letter(at(position_));
    const auto is_exponent_sign = [&](size_t i) {
      return (at(i) == '+' || at(i) == '-') && (at(i - 1) | 32) == 'e' && !is_hex;
    };
    while (is_in_name(at(position_)) || at(position_) == '.' || is_exponent_sign(position_))
      ++position_;
  } else if (is_letter(c) || ((c == '%' || c == '.') && is_in_name(at(position_)))) {
    form = c == '.' ? Token::Form::directive : Token::Form::word;
    for (;; ++position_) {
      if (at(position_) == ':' && at(position_ + 1) == ':') {
        ++position_;
      } else if (!is_in_name(at(position_)) && (at(position_) != '.' || c == '.')) {
        break;
      }
    }
  } else if ((c == '<' || c == '>') && at(position_) == c) {
    ++position_;
  } else if (c <= ' ' || c > '~') {
    fail_at(line_, fmt::format("the byte {:#04x} cannot be in PTX", static_cast<uint8_t>(c)));
  }
  next_ = {form, text_.substr(first, position_ - first), line_};
}

Token Lexer::take() {
  const Token token = next_;
  scan();
  return token;
}

bool Lexer::take(std::string_view spelling) {
  if (!is(spelling)) return false;
  scan();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!take(spelling)) fail_expecting(fmt::format("'{}'", spelling));
}

std::string_view Lexer::expect(Token::Form form, const char* what) {
  if (!is(form)) fail_expecting(what);
  return take().spelling;
}

void Lexer::skip_line(uint32_t line) {
  while (next_.line == line && !is(Token::Form::end)) scan();
}

void Lexer::fail_at(uint32_t line, const std::string& why) const {
  refuse("{}, line {}: {}", name_, line, why);
}

void Lexer::fail_expecting(std::string_view what) const {
  if (is(Token::Form::end)) fail(fmt::format("expected {}, but the text ends", what));
  fail(fmt::format("expected {}, but found '{}'", what, next_.spelling.substr(0, kLongestQuoted)));
}

}  // namespace kcts::emu::ptx
