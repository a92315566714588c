// What names mean, where the parser is.
#pragma once

#include <unordered_map>

#include "emulator/ptx/lexer.hpp"
#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

class Scopes {
 public:
  explicit Scopes(const Lexer& lexer) : lexer_(lexer), scopes_(1) {}

  void open();
  /// Resolves the branches in it, or passes them outward. Those of a function must all resolve.
  void close(Function& function);
  [[nodiscard]] bool is_in_function() const { return scopes_.size() > 1; }
  [[nodiscard]] size_t depth() const { return scopes_.size(); }

  /// `form` is `reg`, `local`, `variable` or `function`.
  void declare(std::string_view name, Operand::Form form, size_t index);
  /// `prefix<count>`. They join the function's registers as they are used.
  void declare_registers(std::string_view prefix, uint64_t count, Type type);
  std::optional<Operand> find(std::string_view name, Function* function);

  void declare_label(std::string_view name, size_t statement);
  void declare_targets(std::string_view name, std::vector<Operand> labels);
  /// The last operand of this statement names a label, or a list of targets.
  void note_branch(size_t statement, uint32_t line) {
    scopes_.back().branches.push_back({statement, line});
  }

 private:
  struct Meaning {
    Operand::Form form;
    uint32_t index;
  };
  struct Branch {
    size_t statement;
    uint32_t line;
  };
  template <class T>
  using Table = std::unordered_map<std::string_view, T>;
  struct Scope {
    Table<Meaning> names;
    Table<std::pair<uint64_t, Type>> ranges;
    Table<size_t> labels;
    Table<std::vector<Operand>> targets;
    std::vector<Branch> branches;
  };

  /// Returns a name that is still unknown, or nothing.
  static std::string_view resolve(const Scope& scope, Operand& target);

  const Lexer& lexer_;
  std::vector<Scope> scopes_;
};

}  // namespace kcts::emu::ptx
