// What an instruction's definition works with. It reads the modifiers and operands of a statement
// once, and emits the steps that warps then run.
#pragma once

#include <initializer_list>

#include "emulator/ptx/step.hpp"
#include "emulator/ptx/syntax.hpp"
#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {

class RoutineBuilder;

/// Thrown by a definition, and caught by the builder.
struct NotModelled {
  std::string what;
};

/// A memory operand.
struct Address {
  Slot base;  // of 64 bits
  int64_t offset;

  [[nodiscard]] uint64_t in(const Warp& warp, int lane) const {
    return warp.lanes<uint64_t>(base)[lane] + offset;
  }
};

class Decoder {
 public:
  Decoder(RoutineBuilder& routine_builder, const Statement& decoded);

  // Modifiers. One that no definition takes makes the statement not modelled.

  [[nodiscard]] std::string_view opcode() const { return statement.opcode(); }
  [[nodiscard]] bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// Which of these the first such modifier is, or -1.
  int take_one_of(std::initializer_list<std::string_view> modifiers);
  /// The first that starts so, such as "m16n8k16" for "m16", or else nothing.
  std::string_view take_starting(std::string_view prefix);
  /// The first type that is left. `take_type` takes it, and refuses a statement that has none.
  [[nodiscard]] std::optional<Type> next_type() const;
  Type take_type();
  Space take_space();
  [[nodiscard]] bool has_taken_all() const { return modifiers_.empty(); }

  /// The statement stops a kernel that reaches it. `why` may add to its name.
  [[noreturn]] void not_modelled(const std::string& why = "") const;
  /// The module is refused.
  [[noreturn]] void malformed(const std::string& why) const;
  /// Malformed unless the module's target is this or later: 89 for sm_89.
  void require_target(int least) const;

  // Operands. A missing one, or one of the wrong form, is malformed.

  [[nodiscard]] size_t operand_count() const { return statement.operands.size(); }
  [[nodiscard]] const Operand& operand(size_t index) const;
  /// The parts of {a, b} or a|b, or else the operand alone. There must be `count`, unless it is 0.
  [[nodiscard]] std::span<const Operand> elements(size_t index, size_t count = 0) const;
  [[nodiscard]] int64_t immediate(size_t index) const;
  /// Whether any other statement names this register.
  [[nodiscard]] bool is_used(const Operand& result) const;
  [[nodiscard]] bool is_predicate(const Operand& given) const;
  /// The state space of a variable; nothing for any other operand.
  [[nodiscard]] std::optional<Space> space_of(const Operand& variable) const;

  /// Where a step finds an operand as lanes of T, be it a constant, a special register, a negated
  /// predicate, an address or a wider register. Ask before the step is emitted.
  template <class T = uint32_t>
  Slot source(const Operand& from) {
    return source(from, sizeof(T) == 8);
  }
  /// Where a step leaves a result as lanes of T. A wider register then gets it extended.
  template <class T = uint32_t>
  Slot destination(const Operand& to) {
    return destination(to, sizeof(T) == 8, std::is_signed_v<T> && std::is_integral_v<T>);
  }
  Slot source(const Operand& from, bool is_wide);
  Slot destination(const Operand& to, bool is_wide, bool extends_sign);
  /// The two 64-bit halves of a .b128 register.
  std::array<Slot, 2> halves(const Operand& whole);
  /// Also reports an undefined address as the statement runs.
  Address address(size_t index) { return address(index, space_); }
  Address address(size_t index, Space space);
  Slot constant(uint64_t bits, bool is_wide);
  /// Each lane's carry flag, as 0 or 1.
  static Slot carry();
  /// Lasts until the statement ends.
  Slot scratch(bool is_wide);

  // Steps.

  /// `action` takes a Warp&, and acts on its active lanes.
  template <class Action>
  void emit(Action action) {
    append(Step::of(std::move(action)));
  }
  void append(Step step);
  /// Makes later steps wait until the whole warp has reached them, as `.aligned` asks.
  void converge();
  /// Emits what must follow the definition's own steps.
  void finish();

  RoutineBuilder& builder;
  const Statement& statement;

 private:
  struct Widening {
    Slot narrow;
    Slot wide;
    bool extends_sign;
  };

  Slot register_source(const Operand& from, bool is_wide);
  Slot variable_address(const Operand& variable, bool is_wide);
  Slot resized(Slot slot, bool to_wide);

  std::vector<std::string_view> modifiers_;
  std::vector<Widening> widenings_;
  Space space_ = Space::generic;  // the last that was taken
};

/// Decodes a statement. False leaves it to other definitions of the opcode, as those of `add` on
/// integers and on floats do for each other.
using Definition = bool (*)(Decoder&);

struct Instruction {
  std::string_view opcode;
  Definition define;
};

/// Each file of instructions/ has one of these, at namespace scope.
struct InstructionFamily {
  InstructionFamily(std::initializer_list<Instruction> instructions);
};

std::span<const Definition> definitions_of(std::string_view opcode);

}  // namespace kcts::emu::ptx
