#include "emulator/ptx/decoder.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/constants.hpp"
#include "emulator/ptx/lanewise.hpp"
#include "emulator/ptx/routine_builder.hpp"
#include "emulator/ptx/special_registers.hpp"

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

std::unordered_map<std::string_view, std::vector<Definition>>& definitions() {
  static auto& all = *new std::unordered_map<std::string_view, std::vector<Definition>>();
  return all;
}

}  // namespace

InstructionFamily::InstructionFamily(std::initializer_list<Instruction> instructions) {
  for (const auto& [opcode, define] : instructions) definitions()[opcode].push_back(define);
}

std::span<const Definition> definitions_of(std::string_view opcode) {
  const auto found = definitions().find(opcode);
  if (found == definitions().end()) return {};
  return found->second;
}

Decoder::Decoder(RoutineBuilder& routine_builder, const Statement& decoded)
    : builder(routine_builder), statement(decoded) {
  const std::string_view whole = statement.mnemonic;
  for (size_t dot = whole.find('.'); dot != std::string_view::npos; dot = whole.find('.', dot)) {
    ++dot;
    modifiers_.push_back(whole.substr(dot, whole.find_first_of(". \t\r\n", dot) - dot));
  }
}

bool Decoder::has(std::string_view modifier) const {
  return std::ranges::find(modifiers_, modifier) != modifiers_.end();
}

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}) == 0; }

int Decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return -1;
  const auto index = static_cast<int>(std::ranges::find(modifiers, *found) - modifiers.begin());
  modifiers_.erase(found);
  return index;
}

std::string_view Decoder::take_starting(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_) {
    if (modifier.starts_with(prefix) && take(modifier)) return modifier;
  }
  return {};
}

std::optional<Type> Decoder::next_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = type_named(modifier)) return type;
  }
  return std::nullopt;
}

Type Decoder::take_type() {
  const std::optional<Type> type = next_type();
  if (!type) modifiers_.empty() ? malformed("it lacks a type") : not_modelled();
  take(kTypes[static_cast<size_t>(*type)].name);
  return *type;
}

Space Decoder::take_space() {
  constexpr std::array kSpaces = {Space::generic, Space::global, Space::constant, Space::local,
                                  Space::param,   Space::param,  Space::param,    Space::shared,
                                  Space::shared,  Space::cluster};
  return space_ =
             kSpaces[1 + take_one_of({"global", "const", "local", "param", "param::entry",
                                      "param::func", "shared", "shared::cta", "shared::cluster"})];
}

void Decoder::not_modelled(const std::string& why) const {
  throw NotModelled{
      fmt::format("the instruction {}{}{}", statement.mnemonic, why.empty() ? "" : ": ", why)};
}

void Decoder::malformed(const std::string& why) const {
  const Module& module = builder.program.module;
  module.refuse_at(module.syntax().lines[statement.number],
                   fmt::format("{:.100}: {}", statement.mnemonic, why));
}

void Decoder::require_target(int least) const {
  const std::string& target = builder.program.module.target();
  if (std::strtol(target.c_str() + (target.find('_') + 1), nullptr, 10) < least)
    malformed(fmt::format("it needs sm_{}, but the target is {}", least, target));
}

const Operand& Decoder::operand(size_t index) const {
  if (index >= operand_count()) malformed("it has too few operands");
  return statement.operands[index];
}

std::span<const Operand> Decoder::elements(size_t index, size_t count) const {
  const Operand& whole = operand(index);
  const bool has_parts = whole.form == Form::vector || whole.form == Form::pair;
  const auto parts = has_parts ? std::span(whole.parts) : std::span(&whole, 1);
  if (parts.empty() || (count != 0 && parts.size() != count))
    malformed(fmt::format("operand {} has {} elements", index + 1, parts.size()));
  return parts;
}

int64_t Decoder::immediate(size_t index) const {
  if (operand(index).form != Form::integer)
    malformed(fmt::format("operand {} must be an integer constant", index + 1));
  return operand(index).value;
}

bool Decoder::is_used(const Operand& result) const {
  return result.form == Form::reg && builder.slots.is_named_twice(result.index);
}

bool Decoder::is_predicate(const Operand& given) const {
  return given.form == Form::reg && builder.routine.function->registers[given.index] == Type::pred;
}

std::optional<Space> Decoder::space_of(const Operand& variable) const {
  if (variable.form == Form::variable)
    return builder.program.module.syntax().variables[variable.index].space;
  if (variable.form != Form::local) return std::nullopt;
  const Function& function = *builder.routine.function;
  return function.is_kernel && variable.index < function.parameters ? Space::param : Space::local;
}

Slot Decoder::resized(Slot slot, bool to_wide) {
  const Slot result = scratch(to_wide);
  to_wide ? compute_into(
                *this, Flow::moved, result, [](uint32_t a) { return uint64_t{a}; }, slot)
          : compute_into(*this, Flow::moved, result, [](uint64_t a) { return uint32_t(a); }, slot);
  return result;
}

Slot Decoder::register_source(const Operand& from, bool is_wide) {
  const int bits = bits_of(builder.routine.function->registers[from.index]);
  if (bits > 64) malformed(fmt::format("{} is too wide", from.name));
  Slot slot = builder.slots.of_register(from.index);
  if ((bits == 64) != is_wide) slot = resized(slot, is_wide);
  if (from.value == 0) return slot;
  const Slot sum = scratch(is_wide);
  const Slot added = constant(from.value, is_wide);
  if (is_wide) {
    compute_into(
        *this, Flow::moved, sum, [](uint64_t a, uint64_t b) { return a + b; }, slot, added);
  } else {
    compute_into(
        *this, Flow::moved, sum, [](uint32_t a, uint32_t b) { return a + b; }, slot, added);
  }
  return sum;
}

Slot Decoder::variable_address(const Operand& variable, bool is_wide) {
  Program& program = builder.program;
  const std::optional<Space> space = space_of(variable);
  if (space == Space::shared) {
    const uint64_t offset = program.shared_offset(variable.index) + uint64_t(variable.value);
    if (!program.module.maps_addresses()) return constant(offset, is_wide);
    // As on a GPU, the address names its block, and so means the same to the whole cluster.
    const Slot slot = scratch(true);
    emit([=](Warp& warp) { warp.fill(slot, in_block(0, warp.block.rank) + offset); });
    return is_wide ? slot : resized(slot, false);
  }
  // An argument's short address is its offset, which is below every local address.
  if (!is_wide && space == Space::param)
    return constant(builder.routine.offsets[variable.index] + variable.value, false);
  if (!is_wide && space != Space::local) not_modelled("it takes an address in 32 bits");
  if (variable.form == Form::variable &&
      program.module.syntax().variables[variable.index].is_external) {
    not_modelled(fmt::format("{} is defined in another module", variable.name));
  }
  if (variable.form != Form::local) return constant(program.module.address_of(variable), true);

  const Slot slot = scratch(true);
  emit([slot, is_argument = space == Space::param,
        offset = builder.routine.offsets[variable.index] + uint64_t(variable.value)](Warp& warp) {
    const uint64_t base = is_argument ? reinterpret_cast<uintptr_t>(warp.executor.arguments.start())
                                      : warp.paths.frame().address;
    warp.fill(slot, base + offset);
  });
  return is_wide ? slot : resized(slot, false);
}

Slot Decoder::source(const Operand& from, bool is_wide) {
  if (from.is_negated) {
    if (is_wide || from.form != Form::reg) malformed("only a predicate can be negated");
    const Slot negated = scratch(false);
    compute_into(
        *this, Flow::moved, negated, [](uint32_t a) { return a ^ 1; },
        register_source(from, false));
    return negated;
  }
  switch (from.form) {
    case Form::reg:
      return register_source(from, is_wide);
    case Form::integer:
    case Form::f32:
    case Form::f64:
      return constant(bits_of(from, is_wide), is_wide);
    case Form::local:
    case Form::variable:
    case Form::function:
      return variable_address(from, is_wide);
    case Form::name: {
      const Slot slot = read_special_register(*this, from.name);
      return is_wide ? slot : resized(slot, false);
    }
    default:
      malformed("an operand must be a register or a constant");
  }
}

Slot Decoder::destination(const Operand& to, bool is_wide, bool extends_sign) {
  if (to.form == Form::sink) return scratch(is_wide);
  if (to.form == Form::name && !is_special_register(to.name))
    not_modelled(fmt::format("it writes {}, a part of a register", to.name));
  if (to.form != Form::reg) malformed("a result must go to a register");
  const int bits = bits_of(builder.routine.function->registers[to.index]);
  const Slot slot = builder.slots.of_register(to.index);
  if (bits > 64 || (is_wide && bits < 64))
    malformed(fmt::format("{} has the wrong width", to.name));
  if (is_wide || bits < 64) return slot;
  widenings_.push_back({scratch(false), slot, extends_sign});
  return widenings_.back().narrow;
}

std::array<Slot, 2> Decoder::halves(const Operand& whole) {
  if (whole.form == Form::sink) return {scratch(true), scratch(true)};
  if (whole.form != Form::reg || builder.routine.function->registers[whole.index] != Type::b128)
    malformed("an operand must be a .b128 register");
  const Slot slot = builder.slots.of_register(whole.index);
  return {slot, slot + 2};
}

Address Decoder::address(size_t index, Space space) {
  const Operand& whole = operand(index);
  if (whole.form != Form::address)
    malformed(fmt::format("operand {} must be an address", index + 1));
  const Operand& base = whole.parts[0];
  const Slot slot = source(base, true);
  if (base.form == Form::reg)
    emit([slot](Warp& warp) { warp.require_defined(slot, "is an address"); });
  const std::optional<Space> declared = space_of(base);
  const uint64_t window = space == Space::generic && declared ? window_of(*declared) : 0;
  const Address address = {slot, static_cast<int64_t>(whole.value + window)};
  if (statement.flaw != Flaw::narrow_address || window_of(space) != 0) return address;
  const Slot narrow = scratch(true);
  emit([=](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      warp.lanes<uint64_t>(narrow)[lane] = narrowed_address(address.in(warp, lane));
    });
  });
  return {narrow, 0};
}

Slot Decoder::constant(uint64_t bits, bool is_wide) {
  return builder.slots.constant(bits, is_wide);
}
Slot Decoder::scratch(bool is_wide) { return builder.slots.scratch(is_wide); }
Slot Decoder::carry() { return Slots::carry(); }
void Decoder::append(Step step) { builder.append(std::move(step)); }

void Decoder::converge() {
  emit([](Warp& warp) { warp.exchange.converge(warp); });
}

void Decoder::finish() {
  if (!modifiers_.empty()) not_modelled();
  for (const auto& [narrow, wide, extends_sign] : widenings_) {
    extends_sign
        ? compute_into(
              *this, Flow::moved, wide, [](int32_t a) { return int64_t{a}; }, narrow)
        : compute_into(*this, Flow::moved, wide, [](uint32_t a) { return uint64_t{a}; }, narrow);
  }
}

}  // namespace kcts::emu::ptx
