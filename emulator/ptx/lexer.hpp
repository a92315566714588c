#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kcts::emu::ptx {

struct Token {
  enum class Form : uint8_t { end, word, directive, number, text, mark };

  Form form = Form::end;
  std::string_view spelling;  // a directive's has its dot, and a text's lacks its quotes
  uint32_t line = 1;
};

/// Reads PTX a token ahead. Its errors are InputErrors that give the line.
class Lexer {
 public:
  Lexer(std::string_view text, std::string name);

  [[nodiscard]] const Token& peek() const { return next_; }
  [[nodiscard]] bool is(Token::Form form) const { return next_.form == form; }
  [[nodiscard]] bool is(std::string_view spelling) const {
    return next_.spelling == spelling && next_.form != Token::Form::text;
  }
  Token take();
  bool take(std::string_view spelling);
  void expect(std::string_view spelling);
  /// `what` is like "a name".
  std::string_view expect(Token::Form form, const char* what);
  void skip_line(uint32_t line);

  [[noreturn]] void fail(const std::string& why) const { fail_at(next_.line, why); }
  [[noreturn]] void fail_at(uint32_t line, const std::string& why) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  void skip_blanks();
  void scan();
  void scan_text();
  [[nodiscard]] char at(size_t index) const { return index < text_.size() ? text_[index] : '\0'; }

  std::string_view text_;
  std::string name_;
  size_t position_ = 0;
  uint32_t line_ = 1;
  bool is_in_inline_assembly_ = false;
  Token next_;
};

}  // namespace kcts::emu::ptx
