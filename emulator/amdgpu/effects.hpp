// What a statement does, as far as its text shows.
#pragma once

#include <bitset>
#include <span>
#include <string_view>

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

/// Whether its opcode has any of these in it, or at its start.
bool names(const Statement& statement, std::initializer_list<std::string_view> parts);
bool begins(const Statement& statement, std::initializer_list<std::string_view> starts);

bool is_branch(const Statement& statement);
bool is_barrier(const Statement& statement);
bool is_comparison(const Statement& s);
bool is_compare_and_swap(const Statement& s);
bool is_load(const Statement& s);
/// To global memory or LDS.
bool is_store(const Statement& s);
bool is_atomic(const Statement& s);
bool crosses_lanes(const Statement& s);
bool has_result(const Statement& s);
bool falls_through(const Statement& s);

/// Of the first statement from this address on.
size_t index_at(std::span<const Statement> function, const std::byte* address);
/// The branch must have an operand.
size_t index_of_target(std::span<const Statement> function, const Statement& branch);

/// Vector registers, and then scalar ones.
using Registers = std::bitset<kNamedRows + kNamedScalars>;

struct Effect {
  Registers reads;
  Registers writes;

  /// Its results join the set if `holds`, and otherwise leave it.
  void mark(Registers& set, bool holds) const { set = holds ? set | writes : set & ~writes; }
};

Registers registers_of(const Operand& operand);
/// Only of the registers that its operands name.
Effect effect_of(const Statement& s);

}  // namespace kcts::emu::amdgpu
