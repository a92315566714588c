// Arithmetic on f16 and bf16.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

/// Each is a * b + c, with constants for the operands that it lacks.
bool arithmetic(Decoder& decoder) {
  const std::optional<Type> next = decoder.next_type();
  if (!next || !is_half(*next)) return false;
  const Type type = decoder.take_type();
  const std::string_view opcode = decoder.opcode();
  require_operands(decoder, opcode == "fma" ? 4 : 3);
  decoder.take("rn");
  const FloatType<uint32_t> half(type, decoder.take("ftz"));
  const bool saturates = decoder.take("sat");
  // Greater codes, as unsigned numbers, become 0.
  const uint32_t last_kept = saturates ? half.infinity : decoder.take("relu") ? half.sign - 1 : ~0U;
  const uint32_t most = saturates ? half.one : ~0U;
  const Spec spec = spec_of(type);
  const auto least_kept =
      static_cast<float>(half.least_kept == 0 ? 0 : least_rounding_to_normal(spec));
  // Clang vectorises only what is inlined, and finds this too long by itself.
  const auto formula = [=](uint32_t a, uint32_t b, uint32_t c) __attribute__((always_inline)) {
    const auto value = [&](uint32_t bits) __attribute__((always_inline)) {
      return decode(half.flush(bits), spec);
    };
    const float sum = fused_to_odd(value(a), value(b), value(c));
    const uint32_t code = encode_nearest(flushed(sum, least_kept), spec, false);
    return code > last_kept ? 0 : code < most ? code : most;
  };

  const auto twice = [&](uint32_t bits) { return decoder.constant(bits << 16 | bits, false); };
  const Slot a = decoder.source(decoder.operand(1));
  const Slot b = decoder.source(decoder.operand(2));
  const std::array<Slot, 3> sources =
      opcode == "fma" ? std::array{a, b, decoder.source(decoder.operand(3))}
      : opcode == "mul"
          ? std::array{a, b, twice(half.sign)}
          : std::array{b, twice(opcode == "sub" ? half.sign | half.one : half.one), a};
  on_elements<uint32_t>(decoder, type, decoder.destination(decoder.operand(0)), formula, sources[0],
                        sources[1], sources[2]);
  return true;
}

const InstructionFamily kHalves = {
    {"add", arithmetic}, {"sub", arithmetic}, {"mul", arithmetic}, {"fma", arithmetic}};

}  // namespace
}  // namespace kcts::emu::ptx
