#include "emulator/amdgpu/spare_reads.hpp"

#include <algorithm>

#include "emulator/amdgpu/effects.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kSccBit = kNamedRows + kScc;
constexpr size_t kVccBit = kNamedRows + kVcc;
/// Once the value has reached EXEC, a branch or the stack, it may change all that follows.
constexpr size_t kSteeringBit = kNamedRows + kExec;

bool has_modifier(const Statement& s, std::string_view name) {
  return std::ranges::find(s.modifiers, name, &Modifier::name) != s.modifiers.end();
}

bool may_keep_old_bits(const Statement& s) {
  return s.suffix == Statement::Suffix::dpp || s.suffix == Statement::Suffix::sdwa ||
         names(s, {"d16", "writelane", "v_dot", "p8_f32", "f8_f32", "mixlo", "mixhi", "s_cmov",
                   "swap"}) ||
         has_modifier(s, "op_sel") ||
         (!s.operands.empty() && s.operands[0].half != Operand::Half::whole);
}

/// With the registers that it does not name.
Effect whole_effect_of(const Statement& s) {
  Effect effect = effect_of(s);
  if (may_keep_old_bits(s)) effect.reads |= effect.writes;
  if (begins(s, {"s_cselect", "s_cmov", "s_addc", "s_subb", "s_add_co_ci", "s_sub_co_ci",
                 "s_cbranch_scc"}))
    effect.reads.set(kSccBit);
  if (begins(s, {"s_cbranch_vcc", "v_div_fmas"}) ||
      s.text.find("dual_cndmask") != std::string::npos)
    effect.reads.set(kVccBit);
  if (begins(s, {"s_cmp", "s_bitcmp"})) effect.writes.set(kSccBit);
  if (is_branch(s) || names(s, {"exec", "v_cmpx", "scratch_store"}))
    effect.writes.set(kSteeringBit);
  return effect;
}

/// Follows every path from the load, with the registers that may hold something of its value.
std::optional<Instructions> follow(std::span<const Statement> function, size_t load) {
  const Statement& first = function[load];
  if (names(first, {"_lds_"}) || has_modifier(first, "lds")) return std::nullopt;
  Instructions writes;
  std::vector<Registers> reached(function.size());
  for (std::vector paths = {std::pair(load + 1, effect_of(first).writes)}; !paths.empty();) {
    auto [at, holders] = paths.back();
    paths.pop_back();
    for (; at < function.size() && (holders & ~reached[at]).any(); ++at) {
      holders = reached[at] |= holders;
      const Statement& statement = function[at];
      const Effect effect = whole_effect_of(statement);
      const bool depends = holders[kSteeringBit] || (effect.reads & holders).any();
      if (begins(statement, {"s_swappc", "s_setpc", "s_call"})) return std::nullopt;
      if (depends && (is_store(statement) || is_atomic(statement)))
        writes.insert(statement.address);
      effect.mark(holders, depends);
      if (depends && begins(statement, {"s_"})) holders.set(kSccBit);  // as many of these set it
      if (is_branch(statement) && !statement.operands.empty())
        paths.emplace_back(index_of_target(function, statement), holders);
      if (!falls_through(statement)) break;
    }
  }
  return writes;
}

}  // namespace

const Instructions* Dependents::of(const void* load) {
  const auto [entry, is_new] = found_.try_emplace(load);
  std::optional<Instructions>& writes = entry->second;
  if (is_new) {
    const auto* address = static_cast<const std::byte*>(load);
    const std::vector<Statement> function = listing_.function_at(address);
    if (const size_t at = index_at(function, address); at < function.size())
      writes = follow(function, at);
  }
  return writes ? &*writes : nullptr;
}

void SpareReads::begin() {
  written_.clear();
  doubts_.clear();
}

void SpareReads::note_write(const void* pc) {
  if (!written_.insert(pc).second) return;
  for (const auto& [writes, report] : doubts_) {
    if (writes == nullptr || writes->contains(pc)) report();
  }
}

void SpareReads::weigh(const void* load, std::function<void()> report) {
  const Instructions* writes = dependents_.of(load);
  if (doubts_.contains(writes)) return;
  const auto depends = [&](const void* write) {
    return writes == nullptr || writes->contains(write);
  };
  if (std::ranges::any_of(written_, depends)) return report();
  doubts_.emplace(writes, std::move(report));
}

}  // namespace kcts::emu::amdgpu
