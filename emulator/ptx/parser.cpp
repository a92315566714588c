#include "emulator/ptx/parser.hpp"

#include <fmt/core.h>

#include <array>

#include "emulator/ptx/constants.hpp"
#include "emulator/ptx/declarations.hpp"
#include "emulator/ptx/statements.hpp"

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

class Parser {
 public:
  Parser(std::string_view text, std::string name) : lexer_(text, name), scopes_(lexer_) {
    syntax_.name = std::move(name);
  }

  Syntax parse() && {
    lexer_.expect(".version");
    lexer_.expect(Token::Form::number, "a version");
    lexer_.expect(".target");
    syntax_.target = lexer_.expect(Token::Form::word, "an architecture");
    while (lexer_.take(",")) lexer_.expect(Token::Form::word, "an option of the target");
    if (lexer_.take(".address_size")) lexer_.expect("64");
    while (!lexer_.is(Token::Form::end)) {
      if (!parse_annotation()) parse_definition();
    }
    return std::move(syntax_);
  }

 private:
  uint32_t parse_number() { return parse_count(lexer_, UINT32_MAX); }

  void skip_past(std::string_view mark) {
    while (!lexer_.take(mark)) {
      if (lexer_.is(Token::Form::end)) lexer_.expect(mark);
      lexer_.take();
    }
  }

  /// What may stand anywhere, and changes nothing that runs.
  bool parse_annotation() {
    const uint32_t line = lexer_.peek().line;
    if (lexer_.take(".loc")) {
      parse_location();
    } else if (lexer_.take(".file")) {
      std::string& path = syntax_.files[parse_number()];
      path = lexer_.expect(Token::Form::text, "a file's name");
      if (lexer_.is(Token::Form::text)) path += "/" + std::string(lexer_.take().spelling);
      lexer_.skip_line(line);
    } else if (lexer_.take(".pragma")) {
      skip_past(";");
    } else if (lexer_.take(".section")) {
      skip_past("}");
    } else {
      return false;
    }
    return true;
  }

  void parse_location() {
    const auto parse_place = [&] {
      return std::array{parse_number(), parse_number(), parse_number()};
    };
    const std::array place = parse_place();
    uint32_t caller = 0;
    while (lexer_.take(",")) {
      if (lexer_.take("inlined_at")) {
        const std::array at = parse_place();
        const auto [entry, is_new] = latest_at_.try_emplace(at, syntax_.locations.size());
        if (is_new) syntax_.locations.push_back({at[0], at[1], 0});
        caller = entry->second;
      } else {
        lexer_.expect("function_name");
        lexer_.take();
        if (lexer_.take("+")) parse_number();
      }
    }
    location_ = latest_at_[place] = syntax_.locations.size();
    syntax_.locations.push_back({place[0], place[1], caller});
  }

  void parse_definition() {
    if (lexer_.take(".alias")) return parse_alias();
    const bool is_external = lexer_.take(".extern");
    while (lexer_.take(".visible") || lexer_.take(".weak") || lexer_.take(".common")) {
    }
    if (lexer_.is(".entry") || lexer_.is(".func")) return parse_function();
    const std::optional<Space> space = space_declared_by(lexer_.peek().spelling);
    if (!space || space == Space::local || space == Space::param)
      lexer_.fail_expecting("a function or a variable");
    parse_variables(*space, is_external, nullptr);
  }

  void parse_alias() {
    const auto parse_name = [&] {
      const auto found = scopes_.find(lexer_.expect(Token::Form::word, "a name"), nullptr);
      if (!found || found->form != Form::function) lexer_.fail("an alias needs two functions");
      return found->index;
    };
    const uint32_t alias = parse_name();
    lexer_.expect(",");
    const std::string_view name = syntax_.functions[alias].name;
    syntax_.functions[alias] = Function(syntax_.functions[parse_name()]);
    syntax_.functions[alias].name = name;
    lexer_.expect(";");
  }

  void parse_variables(Space space, bool is_external, Function* function) {
    lexer_.take();
    const Variable qualified = parse_qualifiers(lexer_, space);
    do {
      Variable variable = qualified;
      variable.is_external = is_external;
      parse_declarator(lexer_, variable);
      if (space == Space::local || space == Space::param) {
        scopes_.declare(variable.name, Form::local, function->variables.size());
        function->variables.push_back(variable);
        continue;
      }
      Variable& kept = keep(std::move(variable));
      if (lexer_.take("=")) parse_initial_value(lexer_, scopes_, kept);
    } while (lexer_.take(","));
    lexer_.expect(";");
  }

  /// A definition takes the place of an earlier `.extern`.
  Variable& keep(Variable variable) {
    const auto earlier = scopes_.find(variable.name, nullptr);
    if (earlier && earlier->form == Form::variable && syntax_.variables[earlier->index].is_external)
      return syntax_.variables[earlier->index] = std::move(variable);
    scopes_.declare(variable.name, Form::variable, syntax_.variables.size());
    return syntax_.variables.emplace_back(std::move(variable));
  }

  void declare_register(Function& function, const Variable& variable) {
    scopes_.declare(variable.name, Form::reg, function.registers.size());
    function.registers.push_back(variable.type);
  }

  void parse_registers(Function& function) {
    Variable variable = parse_qualifiers(lexer_, Space::generic);
    do {
      variable.name = lexer_.expect(Token::Form::word, "a register's name");
      if (lexer_.take("<")) {
        scopes_.declare_registers(variable.name, parse_number(), variable.type);
        lexer_.expect(">");
      } else {
        declare_register(function, variable);
      }
    } while (lexer_.take(","));
    lexer_.expect(";");
  }

  /// Returns how many there are.
  size_t parse_parameters(Function& function) {
    const size_t first = function.variables.size();
    if (!lexer_.take("(")) return 0;
    while (!lexer_.is(")")) {
      const bool is_register = lexer_.take(".reg");
      if (!is_register) lexer_.expect(".param");
      function.has_register_parameters |= is_register;
      Variable& variable = function.variables.emplace_back(
          parse_qualifiers(lexer_, is_register ? Space::generic : Space::param));
      parse_declarator(lexer_, variable);
      if (!lexer_.take(",")) break;
    }
    lexer_.expect(")");
    return function.variables.size() - first;
  }

  Dim3 parse_size() {
    Dim3 size{parse_number()};
    if (lexer_.take(",")) size.y = parse_number();
    if (lexer_.take(",")) size.z = parse_number();
    return size;
  }

  void parse_tuning(Function& function) {
    while (lexer_.is(Token::Form::directive)) {
      if (lexer_.take(".maxntid")) {
        const Dim3 size = parse_size();
        function.most_threads = static_cast<int64_t>(uint64_t{size.x} * size.y * size.z);
      } else if (lexer_.take(".reqntid")) {
        function.required_block = parse_size();
      } else if (lexer_.take(".reqnctapercluster")) {
        function.required_cluster = parse_size();
      } else if (lexer_.take(".maxclusterrank")) {
        function.most_cluster_blocks = parse_number();
      } else if (lexer_.take(".minnctapersm") || lexer_.take(".maxnctapersm") ||
                 lexer_.take(".maxnreg") || lexer_.take(".abi_preserve") ||
                 lexer_.take(".abi_preserve_control")) {
        parse_number();
      } else if (!lexer_.take(".explicitcluster") && !lexer_.take(".noreturn") &&
                 !parse_annotation()) {
        lexer_.fail_expecting("a function's body");
      }
    }
  }

  void parse_function() {
    const Token keyword = lexer_.take();
    Function function{.name = {}, .is_kernel = keyword.spelling == ".entry", .line = keyword.line};
    if (!function.is_kernel) function.results = parse_parameters(function);
    function.name = lexer_.expect(Token::Form::word, "a function's name");
    function.parameters = parse_parameters(function);
    parse_tuning(function);

    const auto earlier = scopes_.find(function.name, nullptr);
    const bool is_known = earlier && earlier->form == Form::function;
    const size_t index = is_known ? earlier->index : syntax_.functions.size();
    if (!is_known) {
      scopes_.declare(function.name, Form::function, index);
      syntax_.functions.push_back(function);
    }
    if (lexer_.take(";")) return;
    if (syntax_.functions[index].is_defined)
      lexer_.fail(fmt::format("'{}' is defined twice", function.name));
    parse_body(function);
    syntax_.functions[index] = std::move(function);
  }

  void parse_body(Function& function) {
    lexer_.expect("{");
    function.is_defined = true;
    location_ = 0;
    latest_at_.clear();
    scopes_.open();
    for (size_t i = 0; i < function.variables.size(); ++i) {
      const Variable& variable = function.variables[i];
      variable.space == Space::param ? scopes_.declare(variable.name, Form::local, i)
                                     : declare_register(function, variable);
    }
    while (scopes_.is_in_function()) {
      if (lexer_.take("{")) {
        scopes_.open();
      } else if (lexer_.take("}")) {
        scopes_.close(function);
      } else if (!lexer_.is(Token::Form::directive)) {
        if (!lexer_.take(";")) parse_statement(function);
      } else if (lexer_.take(".reg")) {
        parse_registers(function);
      } else if (!parse_annotation()) {
        const bool is_external = lexer_.take(".extern");
        const std::optional<Space> space = space_declared_by(lexer_.peek().spelling);
        if (!space) lexer_.fail_expecting("an instruction or a declaration");
        parse_variables(*space, is_external, &function);
      }
    }
  }

  void parse_statement(Function& function) {
    Statement statement{{}, {}, {}, static_cast<uint32_t>(syntax_.lines.size())};
    if (lexer_.take("@")) statement.guard = parse_guard(lexer_, scopes_, function);
    const uint32_t line = lexer_.peek().line;
    statement.mnemonic = lexer_.expect(Token::Form::word, "an instruction or '}'");
    if (!statement.guard && lexer_.take(":")) return parse_label(function, statement.mnemonic);
    syntax_.lines.push_back(line);
    syntax_.location_of.push_back(location_);
    parse_instruction(lexer_, scopes_, function, std::move(statement), line);
  }

  void parse_label(const Function& function, std::string_view name) {
    if (lexer_.take(".callprototype") || lexer_.take(".calltargets")) return skip_past(";");
    if (!lexer_.take(".branchtargets")) return scopes_.declare_label(name, function.body.size());
    std::vector<Operand> labels;
    do {
      labels.push_back({.form = Form::name, .name = lexer_.expect(Token::Form::word, "a label")});
    } while (lexer_.take(","));
    lexer_.expect(";");
    scopes_.declare_targets(name, std::move(labels));
  }

  Lexer lexer_;
  Scopes scopes_;
  Syntax syntax_;
  uint32_t location_ = 0;
  std::map<std::array<uint32_t, 3>, uint32_t> latest_at_;  // by file, line and column
};

}  // namespace

Syntax parse(std::string_view text, std::string name) {
  return Parser(text, std::move(name)).parse();
}

}  // namespace kcts::emu::ptx
