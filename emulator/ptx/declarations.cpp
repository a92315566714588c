#include "emulator/ptx/declarations.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "emulator/ptx/constants.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr uint64_t kLargestVariable = uint64_t{1} << 38;
constexpr uint64_t kLargestAlignment = uint64_t{1} << 16;
constexpr int kMostAxes = 32;

void skip_parentheses(Lexer& lexer) {
  lexer.expect("(");
  for (int depth = 1; depth > 0; lexer.take()) {
    if (lexer.is(Token::Form::end)) lexer.fail_expecting("')'");
    depth += lexer.is("(") ? 1 : lexer.is(")") ? -1 : 0;
  }
}

/// `name`, or `generic(name)`, perhaps with an offset.
Variable::Relocation parse_symbol(Lexer& lexer, Scopes& scopes, const Variable& variable) {
  const bool is_generic = lexer.take("generic");
  if (is_generic) lexer.expect("(");
  const std::string_view name = lexer.expect(Token::Form::word, "a name");
  std::optional<Operand> symbol = scopes.find(name, nullptr);
  if (!symbol ||
      (symbol->form != Operand::Form::variable && symbol->form != Operand::Form::function)) {
    lexer.fail(fmt::format("'{}' is no variable or function of the module", name));
  }
  if (is_generic) lexer.expect(")");
  if (lexer.is("+") || lexer.is("-")) symbol->value = parse_integer(lexer);
  return {variable.initial.size(), std::min<size_t>(bytes_of(variable.type), 8), 0, is_generic,
          *symbol};
}

void parse_element(Lexer& lexer, Scopes& scopes, Variable& variable) {
  const size_t bytes = bytes_of(variable.type);
  uint64_t bits = 0;
  if (lexer.is(Token::Form::word)) {
    variable.relocations.push_back(parse_symbol(lexer, scopes, variable));
  } else {
    Operand constant = parse_constant(lexer);
    if (constant.form == Operand::Form::integer &&
        (variable.type == Type::f32 || variable.type == Type::f64)) {
      constant = {.form = Operand::Form::f64,
                  .value = std::bit_cast<int64_t>(static_cast<double>(constant.value))};
    }
    bits = bits_of(constant, bytes >= 8);
    if (lexer.take("(")) {  // a mask, which picks one byte
      const int shift = std::countr_zero(bits) & 63;
      if (lexer.is(Token::Form::word)) {
        variable.relocations.push_back(parse_symbol(lexer, scopes, variable));
        variable.relocations.back().shift = shift;
      } else {
        bits = (bits & parse_integer(lexer)) >> shift;
      }
      lexer.expect(")");
    }
  }
  variable.initial.resize(variable.initial.size() + bytes);
  std::memcpy(&variable.initial[variable.initial.size() - bytes], &bits,
              std::min<size_t>(bytes, 8));
}

void parse_elements(Lexer& lexer, Scopes& scopes, Variable& variable, int depth) {
  if (!lexer.take("{")) return parse_element(lexer, scopes, variable);
  if (depth > kMostAxes) lexer.fail("braces are nested too deeply");
  const size_t first = variable.initial.size();
  while (!lexer.is("}")) {
    parse_elements(lexer, scopes, variable, depth + 1);
    if (!lexer.take(",")) break;
  }
  lexer.expect("}");
  // A short row of an array of arrays ends in zeros.
  if (depth > 0 && static_cast<size_t>(depth) < variable.axis_bytes.size()) {
    const size_t row = variable.axis_bytes[depth];
    if (variable.initial.size() - first > row || row > (1 << 20))
      lexer.fail("a row of initial values is too long");
    variable.initial.resize(first + row);
  }
}

}  // namespace

std::optional<Space> space_declared_by(std::string_view directive) {
  if (directive == ".global") return Space::global;
  if (directive == ".const") return Space::constant;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

Variable parse_qualifiers(Lexer& lexer, Space space) {
  Variable variable{.name = {}, .space = space, .alignment = 0, .line = lexer.peek().line};
  std::optional<Type> type;
  size_t count = 1;
  for (bool is_pointee = false; lexer.is(Token::Form::directive);) {
    const std::string_view word = lexer.take().spelling.substr(1);
    if (word == "align") {
      const uint64_t alignment = parse_count(lexer, kLargestAlignment);
      if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
      if (!is_pointee) variable.alignment = alignment;
    } else if (word == "attribute") {
      skip_parentheses(lexer);
    } else if (word == "v2" || word == "v4" || word == "v8") {
      count = word[1] - '0';
    } else if (word == "texref" || word == "surfref" || word == "samplerref") {
      type = Type::b64;
    } else if (word == "ptr" || is_pointee) {
      is_pointee = true;
    } else if (type = type_named(word); !type) {
      lexer.fail(fmt::format("'.{}' is not a type", word));
    }
  }
  if (!type) lexer.fail_expecting("a type");
  variable.type = *type;
  variable.bytes = bytes_of(*type) * count;
  if (variable.alignment == 0) variable.alignment = variable.bytes;
  return variable;
}

void parse_declarator(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(Token::Form::word, "a name");
  std::vector<uint64_t> bounds;
  while (lexer.take("[")) {
    if (bounds.size() > kMostAxes) lexer.fail("an array has too many dimensions");
    bounds.push_back(lexer.is("]") ? 0 : parse_integer(lexer));
    lexer.expect("]");
  }
  for (; !bounds.empty(); bounds.pop_back()) {
    if (__builtin_mul_overflow(variable.bytes, bounds.back(), &variable.bytes) ||
        variable.bytes > kLargestVariable) {
      lexer.fail(fmt::format("'{}' is larger than any GPU's memory", variable.name));
    }
    variable.axis_bytes.insert(variable.axis_bytes.begin(), variable.bytes);
  }
}

void parse_initial_value(Lexer& lexer, Scopes& scopes, Variable& variable) {
  if (variable.space != Space::global && variable.space != Space::constant)
    lexer.fail("only .global and .const variables have initial values");
  parse_elements(lexer, scopes, variable, 0);
  if (variable.bytes == 0) variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes)
    lexer.fail(fmt::format("'{}' has too many initial values", variable.name));
}

}  // namespace kcts::emu::ptx
