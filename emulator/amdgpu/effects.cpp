#include "emulator/amdgpu/effects.hpp"

#include <algorithm>

#include "emulator/amdgpu/branches.hpp"

namespace kcts::emu::amdgpu {

bool names(const Statement& statement, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return statement.opcode.find(part) != std::string::npos;
  });
}

bool begins(const Statement& statement, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(
      starts, [&](std::string_view start) { return statement.opcode.starts_with(start); });
}

bool is_branch(const Statement& statement) { return begins(statement, {"s_branch", "s_cbranch"}); }
bool is_barrier(const Statement& statement) { return begins(statement, {"s_barrier"}); }
bool is_comparison(const Statement& s) { return begins(s, {"v_cmp", "s_cmp", "s_bitcmp"}); }
bool is_compare_and_swap(const Statement& s) { return names(s, {"_cmpswap", "ds_cmpst"}); }
bool is_load(const Statement& s) { return names(s, {"_load_", "ds_read"}); }

bool is_store(const Statement& s) {
  return names(s, {"_store_", "ds_write"}) && !begins(s, {"scratch_"});
}

bool crosses_lanes(const Statement& s) {
  return s.suffix == Statement::Suffix::dpp ||
         names(s, {"permute", "swizzle", "permlane", "v_readlane"});
}

bool is_atomic(const Statement& s) {
  return names(s, {"_atomic_"}) ||
         (begins(s, {"ds_"}) && !is_load(s) && !is_store(s) && !crosses_lanes(s));
}

bool has_result(const Statement& s) {
  if (begins(s, {"s_cmp", "s_bitcmp", "s_wait"}) || names(s, {"_store_", "ds_write"})) return false;
  if (begins(s, {"v_cmpx"})) return s.operands.size() > 2;
  if (!is_atomic(s)) return true;
  return names(s, {"_rtn_"}) || std::ranges::any_of(s.modifiers, [](const Modifier& each) {
           return each.name == "glc" || each.name == "sc0" || each.text.ends_with("RETURN");
         });
}

Registers registers_of(const Operand& operand) {
  Registers registers;
  const bool is_scalar = operand.form == Operand::Form::scalar;
  if (!is_scalar && operand.form != Operand::Form::vector) return registers;
  const size_t first = (is_scalar ? kNamedRows : 0) + operand.first;
  for (size_t i = first; i < std::min(first + operand.count, registers.size()); ++i)
    registers.set(i);
  return registers;
}

Effect effect_of(const Statement& s) {
  const size_t results = names(s, {"_co_", "64_u32", "64_i32"}) && begins(s, {"v_"}) ? 2
                         : has_result(s)                                             ? 1
                                                                                     : 0;
  Effect effect;
  for (size_t i = 0; i < s.operands.size(); ++i)
    (i < results ? effect.writes : effect.reads) |= registers_of(s.operands[i]);
  if (names(s, {"mac_", "s_addk", "s_mulk", "buffer_atomic"})) effect.reads |= effect.writes;
  for (const Statement& other : s.dual) {
    const Effect second = effect_of(other);
    effect.reads |= second.reads;
    effect.writes |= second.writes;
  }
  return effect;
}

bool falls_through(const Statement& s) { return !begins(s, {"s_branch", "s_endpgm", "s_setpc"}); }

size_t index_at(std::span<const Statement> function, const std::byte* address) {
  return std::ranges::lower_bound(function, address, {}, &Statement::address) - function.begin();
}

size_t index_of_target(std::span<const Statement> function, const Statement& branch) {
  return index_at(function, target_of(branch, branch.operands[0].value));
}

}  // namespace kcts::emu::amdgpu
