#include "emulator/amdgpu/decoder.hpp"

#include <unordered_map>
#include <utility>

#include "emulator/amdgpu/addresses.hpp"
#include "emulator/amdgpu/lane_masks.hpp"
#include "emulator/isa/rounding.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Form = Operand::Form;

constexpr size_t kMostModifiers = 31;

std::unordered_map<std::string_view, Definition>& definitions() {
  static std::unordered_map<std::string_view, Definition> all;
  return all;
}

Definition definition_of(const std::string& opcode) {
  auto found = definitions().find(opcode);
  for (size_t size = opcode.size(); found == definitions().end() && size > 0; --size)
    found = definitions().find(opcode.substr(0, size) + '*');
  return found == definitions().end() ? nullptr : found->second;
}

/// A 16-bit integer operand sees the low half of the f32.
uint64_t bits_of_real(double real, Type type) {
  constexpr uint64_t kInverseOfTwoPi = 0x3FC45F306DC9C882;
  if (is_64_bit(type))
    return real > 0 && real < 0.25 ? kInverseOfTwoPi : std::bit_cast<uint64_t>(real);
  if (type == Type::f16) return encode(real, minifloat::f16(), Rounding::nearest);
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(real));
  return type == Type::bf16 ? bits >> 16 : bits;
}

/// A literal has 32 bits. They are the upper half of an f64.
uint64_t bits_of_literal(uint64_t value, Type type) {
  if (type == Type::f64) return value >> 32 == 0 ? value << 32 : value;
  if (type == Type::i64) return static_cast<uint64_t>(int64_t{static_cast<int32_t>(value)});
  return static_cast<uint32_t>(value);
}

std::optional<uint64_t> aperture_named(std::string_view name) {
  if (name.starts_with("src_")) name.remove_prefix(4);
  if (name == "shared_base") return kSharedAperture;
  if (name == "private_base") return kPrivateAperture;
  if (name == "shared_limit") return kSharedAperture | ~0U;
  if (name == "private_limit") return kPrivateAperture | ~0U;
  return std::nullopt;
}

}  // namespace

InstructionFamily::InstructionFamily(std::initializer_list<Instruction> instructions) {
  for (auto [opcodes, define] : instructions) {
    while (!opcodes.empty()) {
      const size_t size = std::min(opcodes.find(' '), opcodes.size());
      definitions()[opcodes.substr(0, size)] = define;
      opcodes.remove_prefix(std::min(size + 1, opcodes.size()));
    }
  }
}

Decoder::Decoder(Program& owner, Routine& function, const Statement& decoded, Slot first_temporary)
    : program(owner),
      routine(function),
      statement(decoded),
      family(owner.family),
      lanes(owner.lanes),
      next_temporary_(first_temporary) {}

void Decoder::decode() {
  const Definition define = definition_of(opcode());
  if (define == nullptr || statement.modifiers.size() > kMostModifiers) not_modelled();
  define(*this);
  for (size_t i = 0; i < statement.modifiers.size(); ++i) {
    if ((taken_ >> i & 1) == 0) not_modelled("its modifier " + statement.modifiers[i].name);
  }
}

void Decoder::decode_part(const Statement& part) {
  Decoder(program, routine, part, next_temporary_).decode();
}

bool Decoder::has(std::string_view name) const {
  return std::ranges::find(statement.modifiers, name, &Modifier::name) != statement.modifiers.end();
}

const Modifier* Decoder::take(std::string_view name) {
  const auto found = std::ranges::find(statement.modifiers, name, &Modifier::name);
  if (found == statement.modifiers.end()) return nullptr;
  taken_ |= 1U << (found - statement.modifiers.begin());
  return &*found;
}

int64_t Decoder::take_number(std::string_view name, int64_t otherwise, size_t position) {
  const Modifier* modifier = take(name);
  return modifier != nullptr && position < modifier->values.size() ? modifier->values[position]
                                                                   : otherwise;
}

void Decoder::not_modelled(std::string why) { throw NotModelled{std::move(why)}; }

const Operand& Decoder::operand(size_t index) const {
  if (index >= operand_count()) not_modelled("it lacks an operand");
  return statement.operands[index];
}

int64_t Decoder::immediate(size_t index) const {
  const Operand& given = operand(index);
  if (given.form != Form::integer && given.form != Form::literal)
    not_modelled("a number is needed");
  return given.value;
}

Slot Decoder::rows(const Operand& vector, int count) {
  if (vector.form != Form::vector || vector.count != count || vector.first < 0 ||
      vector.first + count > int{kSlots}) {
    not_modelled("its vector registers");
  }
  return vector.first;
}

bool Decoder::is_wide(Type type) const {
  return is_64_bit(type) || (type == Type::mask && lanes == kMostLanes);
}

std::optional<uint64_t> Decoder::constant(const Operand& from, Type type) const {
  if (type == Type::mask) type = is_wide(type) ? Type::u64 : Type::u32;
  const uint64_t kept = is_64_bit(type) ? ~uint64_t{0} : ~0U;
  switch (from.form) {
    case Form::vector:
    case Form::scalar:
      return std::nullopt;
    case Form::none:
      return 0;
    case Form::integer:
      return from.value & kept;
    case Form::literal:
      return bits_of_literal(from.value, type);
    case Form::real:
      return bits_of_real(from.real, type);
    case Form::name:
      break;
  }
  const std::optional<uint64_t> aperture = aperture_named(from.name);
  if (!aperture) not_modelled("the operand " + from.name);
  return *aperture & kept;
}

ScalarOperand Decoder::scalar_source(const Operand& from, Type type) const {
  if (const auto bits = constant(from, type)) return {-1, is_wide(type), *bits};
  return scalar_result(from, from.first == kScc ? Type::u32 : type);
}

ScalarOperand Decoder::scalar_result(const Operand& to, Type type) const {
  if (to.form == Form::none) return {kDiscarded, is_wide(type)};
  if (to.form != Form::scalar || to.count != (is_wide(type) ? 2 : 1) || to.first < 0 ||
      to.first + to.count > kNamedScalars) {
    not_modelled("its scalar registers");
  }
  return {to.first, is_wide(type)};
}

Source Decoder::source(const Operand& from, Type type, int word) {
  if (from.form == Form::vector && word < from.count) return {rows(from, from.count) + word};
  if (const auto bits = constant(from, type))
    return constant_row(word < 2 ? *bits >> 32 * word : 0);
  if (from.form != Form::scalar || word >= from.count || from.first + word >= kNamedScalars)
    not_modelled("an operand has too few registers");
  const Slot to = temporary();
  emit([to, scalar = ScalarOperand{from.first + word}](Wavefront& wave) {
    const Scalar value = wave.read(scalar);
    fill_lanes(wave.row(to), value.bits);
    wave.shadows[to] = {value.undefined == ~0U ? wave.all_lanes : 0, 0, value.taint};
  });
  return {to};
}

Source Decoder::constant_row(uint32_t bits) const {
  return {kConstantSlot, program.constant_row(bits)};
}

Slot Decoder::temporary(int count) {
  if (next_temporary_ + count > kSlots) not_modelled("it needs too many temporary registers");
  return std::exchange(next_temporary_, next_temporary_ + count);
}

void Decoder::append(Step step) {
  step.pc = statement.address;
  routine.steps.push_back(std::move(step));
}

}  // namespace kcts::emu::amdgpu
