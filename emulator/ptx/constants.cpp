#include "emulator/ptx/constants.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cstdlib>

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

constexpr int kDeepestExpression = 64;

Operand integer(uint64_t value) {
  return {.form = Form::integer, .value = static_cast<int64_t>(value)};
}

Operand parse_literal(Lexer& lexer) {
  if (lexer.take("WARP_SZ")) return integer(32);
  const uint32_t line = lexer.peek().line;
  const std::string_view whole = lexer.expect(Token::Form::number, "a number");
  const auto refuse = [&] { lexer.fail_at(line, fmt::format("'{:.60}' is not a number", whole)); };
  const auto digits = [&](std::string_view text, int base) {
    if (text.ends_with('U')) text.remove_suffix(1);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    if (error != std::errc() || end != text.end()) refuse();
    return integer(value);
  };
  const int prefix = whole.size() > 2 && whole[0] == '0' ? whole[1] | 32 : 0;
  if (prefix == 'f' || prefix == 'd') {
    if (whole.size() != (prefix == 'f' ? 10 : 18)) refuse();
    return {.form = prefix == 'f' ? Form::f32 : Form::f64,
            .value = digits(whole.substr(2), 16).value};
  }
  if (prefix == 'x' || prefix == 'b') return digits(whole.substr(2), prefix == 'x' ? 16 : 2);
  if (whole.find_first_of(".eE") == std::string_view::npos)
    return digits(whole, whole[0] == '0' ? 8 : 10);
  double value = 0;
  const auto [end, error] = std::from_chars(whole.begin(), whole.end(), value);
  if (error != std::errc() || end != whole.end()) refuse();
  return {.form = Form::f64, .value = std::bit_cast<int64_t>(value)};
}

int precedence_of(const Token& token) {
  if (token.form != Token::Form::mark) return 0;
  switch (token.spelling[0]) {
    case '|':
      return 1;
    case '^':
      return 2;
    case '&':
      return 3;
    case '<':
    case '>':
      return token.spelling.size() == 2 ? 4 : 0;
    case '+':
    case '-':
      return 5;
    case '*':
    case '/':
    case '%':
      return 6;
    default:
      return 0;
  }
}

uint64_t apply(Lexer& lexer, char mark, int64_t left, int64_t right) {
  const auto a = static_cast<uint64_t>(left);
  const auto b = static_cast<uint64_t>(right);
  if ((mark == '/' || mark == '%') && b == 0) lexer.fail("a constant is divided by zero");
  // clang-format off
  switch (mark) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a << (b & 63);
    case '>': return left >> (b & 63);
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return right == -1 ? -a : left / right;
    default: return a % b;
  }
  // clang-format on
}

Operand parse_expression(Lexer& lexer, int above, int depth);

Operand parse_unary(Lexer& lexer, int depth) {
  if (depth > kDeepestExpression) lexer.fail("an expression is nested too deeply");
  if (lexer.take("(")) {
    Operand inner = parse_expression(lexer, 0, depth + 1);
    lexer.expect(")");
    return inner;
  }
  if (!lexer.is("-") && !lexer.is("+") && !lexer.is("~") && !lexer.is("!"))
    return parse_literal(lexer);
  const char mark = lexer.take().spelling[0];
  Operand operand = parse_unary(lexer, depth + 1);
  const auto bits = static_cast<uint64_t>(operand.value);
  if (mark == '+') return operand;
  if (operand.form == Form::integer)
    return integer(mark == '-' ? -bits : mark == '~' ? ~bits : static_cast<uint64_t>(bits == 0));
  if (mark != '-') lexer.fail(fmt::format("'{}' needs an integer", mark));
  operand.value = static_cast<int64_t>(bits ^ uint64_t{1} << (operand.form == Form::f32 ? 31 : 63));
  return operand;
}

Operand parse_expression(Lexer& lexer, int above, int depth) {
  Operand left = parse_unary(lexer, depth);
  while (precedence_of(lexer.peek()) > above) {
    const Token mark = lexer.take();
    const Operand right = parse_expression(lexer, precedence_of(mark), depth + 1);
    if (left.form != Form::integer || right.form != Form::integer)
      lexer.fail("only integers may be combined in a constant");
    left = integer(apply(lexer, mark.spelling[0], left.value, right.value));
  }
  return left;
}

}  // namespace

Operand parse_constant(Lexer& lexer) { return parse_expression(lexer, 0, 0); }

int64_t parse_integer(Lexer& lexer) {
  const Operand constant = parse_constant(lexer);
  if (constant.form != Form::integer) lexer.fail("expected an integer");
  return constant.value;
}

uint64_t parse_count(Lexer& lexer, uint64_t most) {
  const uint32_t line = lexer.peek().line;
  const Operand count = parse_literal(lexer);
  if (count.form != Form::integer || static_cast<uint64_t>(count.value) > most)
    lexer.fail_at(line, fmt::format("expected a whole number up to {}", most));
  return count.value;
}

uint64_t bits_of(const Operand& constant, bool is_wide) {
  if (constant.form == Form::f32 && is_wide)
    return std::bit_cast<uint64_t, double>(std::bit_cast<float, uint32_t>(constant.value));
  if (constant.form == Form::f64 && !is_wide)
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(constant.value)));
  return constant.value;
}

}  // namespace kcts::emu::ptx
