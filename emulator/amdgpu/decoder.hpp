// What an instruction's definition works with. It reads the modifiers and operands of a statement
// once, and emits the steps that waves then run.
#pragma once

#include <initializer_list>
#include <optional>

#include "emulator/amdgpu/wavefront.hpp"

namespace kcts::emu::amdgpu {

/// Thrown by a definition, and caught by the program.
struct NotModelled {
  std::string why;
};

/// A function, as far as it has been decoded.
struct Routine {
  std::vector<Step> steps;
  /// The statements after the one that is being decoded.
  std::span<const Statement> following;
  std::span<const Statement> statements;  // all of them, for as long
  /// Between s_set_gpr_idx_on and s_set_gpr_idx_off, which operands M0 is added to.
  std::string indexed_operands;
};

class Decoder {
 public:
  Decoder(Program& owner, Routine& function, const Statement& decoded,
          Slot first_temporary = kFirstTemporary);

  /// Finds the statement's definition, and runs it.
  void decode();
  /// Decodes another statement as a part of this one. Its operands may be temporary rows.
  void decode_part(const Statement& part);

  // Modifiers. One that no definition takes makes the statement not modelled.

  [[nodiscard]] const std::string& opcode() const { return statement.opcode; }
  [[nodiscard]] bool has(std::string_view name) const;
  /// Null if there is none. It may be taken again.
  const Modifier* take(std::string_view name);
  /// The number of `offset:16`, or one of those of `op_sel:[0,1]`.
  int64_t take_number(std::string_view name, int64_t otherwise = 0, size_t position = 0);
  void take_all() { taken_ = ~uint32_t{0}; }

  /// The statement stops a kernel that reaches it. `why` may add to its text.
  [[noreturn]] static void not_modelled(std::string why = "");

  // Operands. A missing one, or one of the wrong form, is not modelled.

  [[nodiscard]] size_t operand_count() const { return statement.operands.size(); }
  [[nodiscard]] const Operand& operand(size_t index) const;
  [[nodiscard]] int64_t immediate(size_t index) const;
  /// The first of an operand's vector registers, of which it must have `count`.
  [[nodiscard]] static Slot rows(const Operand& vector, int count = 1);
  /// A constant's bits, before `neg` and `abs`; nothing for a register. `null` is 0.
  [[nodiscard]] std::optional<uint64_t> constant(const Operand& from, Type type) const;
  [[nodiscard]] ScalarOperand scalar_source(const Operand& from, Type type) const;
  [[nodiscard]] ScalarOperand scalar_result(const Operand& to, Type type) const;
  /// EXEC or VCC, as wide as the wave.
  [[nodiscard]] ScalarOperand lane_mask(int first) const { return {first, lanes == kMostLanes}; }

  /// One word of any operand as a row, with no modifier applied. Ask before the step is emitted.
  Source source(const Operand& from, Type type = Type::u32, int word = 0);
  [[nodiscard]] Source constant_row(uint32_t bits) const;
  /// Rows that last until the statement ends.
  Slot temporary(int count = 1);

  // Steps.

  /// `action` takes a Wavefront&.
  template <class Action>
  void emit(Action action) {
    append(Step::of(std::move(action)));
  }
  void append(Step step);

  Program& program;
  Routine& routine;
  const Statement& statement;
  const Family family;
  const int lanes;

 private:
  [[nodiscard]] bool is_wide(Type type) const;

  uint32_t taken_ = 0;  // a bit for each modifier
  Slot next_temporary_;
};

using Definition = void (*)(Decoder&);

struct Instruction {
  /// Its names on all chips, with spaces between. `v_cmp_*` stands for all that start so and have
  /// no closer definition.
  std::string_view opcodes;
  Definition define;
};

/// Each file of instructions/ has one of these, at namespace scope.
struct InstructionFamily {
  InstructionFamily(std::initializer_list<Instruction> instructions);
};

}  // namespace kcts::emu::amdgpu
