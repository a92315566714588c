#include "emulator/ptx/scopes.hpp"

#include <fmt/core.h>

#include <charconv>

namespace kcts::emu::ptx {
namespace {

constexpr size_t kDeepestScope = 256;

}  // namespace

void Scopes::open() {
  if (scopes_.size() > kDeepestScope) lexer_.fail("braces are nested too deeply");
  scopes_.emplace_back();
}

std::string_view Scopes::resolve(const Scope& scope, Operand& target) {
  if (target.form == Operand::Form::name) {
    if (const auto label = scope.labels.find(target.name); label != scope.labels.end()) {
      target = {.form = Operand::Form::integer, .value = static_cast<int64_t>(label->second)};
      return {};
    }
    const auto list = scope.targets.find(target.name);
    if (list == scope.targets.end()) return target.name;
    target = {.form = Operand::Form::list, .parts = list->second};
  }
  std::string_view unknown;
  for (Operand& part : target.parts) {
    const bool is_list = scope.targets.contains(part.name);
    const std::string_view name = is_list ? part.name : resolve(scope, part);
    if (!name.empty()) unknown = name;
  }
  return unknown;
}

void Scopes::close(Function& function) {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const Branch& branch : scope.branches) {
    const std::string_view unknown =
        resolve(scope, function.body[branch.statement].operands.back());
    if (unknown.empty()) continue;
    if (!is_in_function())
      lexer_.fail_at(branch.line, fmt::format("there is no label '{}'", unknown));
    scopes_.back().branches.push_back(branch);
  }
}

void Scopes::declare(std::string_view name, Operand::Form form, size_t index) {
  if (name != "_" && !scopes_.back().names.emplace(name, Meaning{form, uint32_t(index)}).second)
    lexer_.fail(fmt::format("'{}' is declared twice", name));
}

void Scopes::declare_registers(std::string_view prefix, uint64_t count, Type type) {
  if (!scopes_.back().ranges.emplace(prefix, std::pair(count, type)).second)
    lexer_.fail(fmt::format("'{}<>' is declared twice", prefix));
}

std::optional<Operand> Scopes::find(std::string_view name, Function* function) {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    Scope& scope = scopes_[depth];
    auto found = scope.names.find(name);
    // A prefix may end in digits too.
    for (size_t cut = name.find_last_not_of("0123456789") + 1;
         found == scope.names.end() && cut < name.size() && function != nullptr; ++cut) {
      const auto range = scope.ranges.find(name.substr(0, cut));
      uint64_t number = ~uint64_t{0};
      std::from_chars(name.begin() + cut, name.end(), number);
      if (range == scope.ranges.end() || number >= range->second.first) continue;
      const Meaning meaning{Operand::Form::reg, uint32_t(function->registers.size())};
      function->registers.push_back(range->second.second);
      found = scope.names.emplace(name, meaning).first;
    }
    if (found != scope.names.end())
      return Operand{.form = found->second.form, .index = found->second.index, .name = name};
  }
  return std::nullopt;
}

void Scopes::declare_label(std::string_view name, size_t statement) {
  if (!scopes_.back().labels.emplace(name, statement).second)
    lexer_.fail(fmt::format("there are two labels '{}'", name));
}

void Scopes::declare_targets(std::string_view name, std::vector<Operand> labels) {
  scopes_.back().targets[name] = std::move(labels);
}

}  // namespace kcts::emu::ptx
