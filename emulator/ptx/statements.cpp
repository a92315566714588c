#include "emulator/ptx/statements.hpp"

#include <fmt/core.h>

#include <utility>

#include "emulator/ptx/constants.hpp"
#include "emulator/ptx/special_registers.hpp"

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Scopes& scopes, Function& function)
      : lexer_(lexer), scopes_(scopes), function_(function) {}

  Operand whole(bool is_in_call) {
    if (is_in_call && lexer_.take("(")) return parts(Form::list, ")");
    if (lexer_.take("[")) return address();
    Operand first = lexer_.take("{") ? parts(Form::vector, "}") : scalar();
    if (!lexer_.take("|")) return first;
    return {.form = Form::pair, .parts = {std::move(first), scalar()}};
  }

  Operand scalar() {
    const bool is_negated = lexer_.take("!");
    if (!lexer_.is(Token::Form::word) || lexer_.is("WARP_SZ")) {
      Operand constant = parse_constant(lexer_);
      if (is_negated) constant.value = constant.value == 0 ? 1 : 0;
      return constant;
    }
    Operand operand = named();
    operand.is_negated = is_negated;
    if (lexer_.is("+") || lexer_.is("-")) operand.value = parse_integer(lexer_);
    return operand;
  }

 private:
  Operand named() {
    const Token token = lexer_.take();
    const std::string_view name = token.spelling;
    if (name == "_") return {};
    if (std::optional<Operand> known = scopes_.find(name, &function_)) return *known;
    if (!is_special_register(name) && !scopes_.find(name.substr(0, name.find('.')), &function_))
      lexer_.fail_at(token.line, fmt::format("'{:.60}' is not declared", name));
    return {.form = Form::name, .name = name};
  }

  Operand parts(Form form, std::string_view end) {
    Operand operand{.form = form};
    while (!lexer_.is(end)) {
      operand.parts.push_back(scalar());
      if (!lexer_.take(",")) break;
    }
    lexer_.expect(end);
    return operand;
  }

  Operand address() {
    Operand operand{.form = Form::address, .parts = {scalar()}};
    if (operand.parts[0].form != Form::integer)
      operand.value = std::exchange(operand.parts[0].value, 0);
    while (lexer_.take(","))
      operand.parts.push_back(lexer_.take("{") ? parts(Form::vector, "}") : scalar());
    lexer_.expect("]");
    lexer_.take(".unified");
    return operand;
  }

  Lexer& lexer_;
  Scopes& scopes_;
  Function& function_;
};

}  // namespace

Operand parse_guard(Lexer& lexer, Scopes& scopes, Function& function) {
  return OperandParser(lexer, scopes, function).scalar();
}

void parse_instruction(Lexer& lexer, Scopes& scopes, Function& function, Statement statement,
                       uint32_t line) {
  const bool is_call = statement.opcode() == "call";
  const bool is_indexed = statement.opcode() == "brx";
  // Inline assembly may have blanks between modifiers.
  while (lexer.is(Token::Form::directive))
    statement.mnemonic = {statement.mnemonic.begin(), lexer.take().spelling.end()};

  OperandParser parser(lexer, scopes, function);
  std::vector<Operand>& operands = statement.operands;
  if (is_indexed || statement.opcode() == "bra") {
    if (is_indexed) {
      operands.push_back(parser.scalar());
      lexer.expect(",");
    }
    operands.push_back({.form = Form::name, .name = lexer.expect(Token::Form::word, "a label")});
    scopes.note_branch(function.body.size(), line);
  } else if (!lexer.is(";")) {
    bool has_callee = false;
    do {
      if (has_callee && lexer.is(Token::Form::word)) {
        lexer.take();  // the prototype of an indirect call, which the callee's own repeats
      } else {
        operands.push_back(parser.whole(is_call));
        has_callee |= is_call && operands.back().form != Form::list;
      }
    } while (lexer.take(","));
  }
  if (!lexer.is(";") && lexer.peek().line != line)
    lexer.fail_at(line, "an instruction lacks its ';'");
  lexer.expect(";");
  function.body.push_back(std::move(statement));
}

}  // namespace kcts::emu::ptx
