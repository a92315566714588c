#include "emulator/ptx/slots.hpp"

#include <utility>

namespace kcts::emu::ptx {
namespace {

Slot units_of(Type type) { return std::max(bits_of(type) / 32, 1); }

/// Whether every active lane's registers in the first operand are written, and not read.
bool overwrites_first(const Statement& statement) {
  const std::string_view opcode = statement.opcode();
  return !statement.guard && statement.operands[0].form != Operand::Form::address &&
         opcode != "wgmma" && opcode != "call" && opcode != "brx" && opcode != "nanosleep" &&
         !opcode.starts_with("bar");
}

}  // namespace

Slots::Slots(Routine& routine, const FlowGraph& graph)
    : routine_(routine), registers_(routine.function->registers.size()) {
  find_lives(graph);
  fresh(1);  // the carry flag
  for (size_t i = 0; i < registers_.size(); ++i) {
    if (!registers_[i].is_brief)
      registers_[i].slot = fresh(units_of(routine.function->registers[i]));
  }
  routine.lasting_slots = routine.slots;
  share_brief_slots();
}

void Slots::find_lives(const FlowGraph& graph) {
  for (const FlowGraph::Node& node : graph.nodes) {
    for (size_t at = node.first; at < node.end; ++at) {
      const Statement& statement = routine_.function->body[at];
      const auto note = [&](const Operand& operand, bool is_written) {
        for_each_scalar(operand, [&](const Operand& scalar) {
          if (scalar.form != Operand::Form::reg) return;
          Register& life = registers_[scalar.index];
          if (life.uses++ == 0) {
            life.first = at;
            life.is_brief = is_written && bits_of(routine_.function->registers[scalar.index]) <= 64;
          }
          life.is_brief &= life.first >= node.first;
          life.last = at;
        });
      };
      if (statement.guard) note(*statement.guard, false);
      for (size_t i = statement.operands.size(); i-- > 0;)
        note(statement.operands[i], i == 0 && overwrites_first(statement));
    }
  }
}

void Slots::share_brief_slots() {
  std::vector<uint32_t> brief;
  for (uint32_t i = 0; i < registers_.size(); ++i) {
    if (registers_[i].is_brief) brief.push_back(i);
  }
  std::ranges::stable_sort(brief, {}, [&](uint32_t i) { return registers_[i].first; });
  std::array<std::multimap<size_t, Slot>, 2> busy_until;
  for (const uint32_t index : brief) {
    Register& life = registers_[index];
    const Slot units = units_of(routine_.function->registers[index]);
    auto& busy = busy_until[units - 1];
    const auto above = busy.lower_bound(life.first);
    life.slot = above == busy.begin() ? fresh(units) : busy.extract(std::prev(above)).mapped();
    busy.emplace(life.last, life.slot);
  }
}

Slot Slots::fresh(Slot units) { return std::exchange(routine_.slots, routine_.slots + units); }

Slot Slots::constant(uint64_t bits, bool is_wide) {
  if (!is_wide) bits = static_cast<uint32_t>(bits);
  const auto [entry, is_new] = constants_.try_emplace({bits, is_wide});
  if (is_new) {
    entry->second = fresh(is_wide ? 2 : 1);
    routine_.constants.push_back({entry->second, bits, is_wide});
  }
  return entry->second;
}

Slot Slots::scratch(bool is_wide) {
  const size_t width = is_wide ? 1 : 0;
  if (scratch_used_[width] == scratch_[width].size()) scratch_[width].push_back(fresh(width + 1));
  return scratch_[width][scratch_used_[width]++];
}

}  // namespace kcts::emu::ptx
