// MODE, the registers that say where a wave runs, and CDNA's indexing of vector registers.
#include "emulator/amdgpu/addresses.hpp"
#include "emulator/amdgpu/decoder.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// Rounding, subnormals, DX10_CLAMP, IEEE and FP16_OVFL. The rest enable traps and debugging.
constexpr uint32_t kModelledModeBits = 0x8003FF;
constexpr uint32_t kBitsThatRdna4Lacks = 0x300;

struct Field {
  std::string name;
  int first_bit;
  uint32_t mask;  // in place
};

Field take_field(Decoder& decoder) {
  const Modifier* given = decoder.take("hwreg");
  if (given == nullptr) Decoder::not_modelled();
  std::string name = given->text.substr(0, given->text.find(','));
  for (const std::string_view prefix : {"HW_REG_", "WAVE_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (given->values.size() != 2) return {name, 0, ~0U};
  const int first_bit = static_cast<int>(given->values[0] & 31);
  return {name, first_bit, ~0U >> ((32 - given->values[1]) & 31) << first_bit};
}

uint32_t unit_of(const Wavefront& wave) {
  return wave.machine.block.index % wave.machine.multiprocessors();
}

using Reader = uint32_t (*)(Wavefront&);

Reader reader_of(std::string_view name) {
  if (name == "MODE") {
    return [](Wavefront& wave) {
      return wave.mode.bits & ~(wave.family == Family::rdna4 ? kBitsThatRdna4Lacks : 0);
    };
  }
  // Where blocks run is free. Here they go round the compute units of one shader engine.
  if (name == "HW_ID") return [](Wavefront& wave) { return unit_of(wave) % 16 << 8 | wave.number; };
  if (name == "HW_ID1")
    return [](Wavefront& wave) { return unit_of(wave) % 16 << 10 | wave.number; };
  if (name == "XCC_ID") return [](Wavefront&) { return 0U; };
  if (name == "SH_MEM_BASES")
    return [](Wavefront&) {
      return static_cast<uint32_t>(kSharedAperture >> 32 | kPrivateAperture >> 48);
    };
  if (name == "SHADER_CYCLES" || name == "SHADER_CYCLES_LO")
    return [](Wavefront& wave) { return static_cast<uint32_t>(wave.executor.read_clock()); };
  if (name == "SHADER_CYCLES_HI")
    return [](Wavefront& wave) { return static_cast<uint32_t>(wave.executor.read_clock() >> 32); };
  Decoder::not_modelled();
}

void get_register(Decoder& decoder) {
  const Field field = take_field(decoder);
  decoder.emit([to = decoder.scalar_result(decoder.operand(0), Type::u32),
                read = reader_of(field.name), mask = field.mask, first_bit = field.first_bit](
                   Wavefront& wave) { wave.write(to, {(read(wave) & mask) >> first_bit}); });
}

void set_mode(Decoder& decoder, int first_bit, uint32_t mask) {
  if (decoder.family == Family::rdna4) mask &= ~kBitsThatRdna4Lacks;
  decoder.emit([=, from = decoder.scalar_source(decoder.operand(0), Type::u32)](Wavefront& wave) {
    const uint32_t bits = wave.read_defined(from, "sets the MODE register") << first_bit & mask;
    if ((bits & ~kModelledModeBits) != 0) wave.not_modelled("MODE's bits for traps and debugging");
    wave.mode.bits = (wave.mode.bits & ~mask) | bits;
  });
}

void set_register(Decoder& decoder) {
  const Field field = take_field(decoder);
  if (field.name != "MODE") Decoder::not_modelled();
  set_mode(decoder, field.first_bit, field.mask);
}

void begin_indexing(Decoder& decoder) {
  const Modifier* operands = decoder.take("gpr_idx");
  if (operands == nullptr) Decoder::not_modelled();
  decoder.routine.indexed_operands = operands->text;
  decoder.emit([from = decoder.scalar_source(decoder.operand(0), Type::u32)](Wavefront& wave) {
    const uint64_t index = wave.read_defined(from, "is a register's index") & 0xFF;
    wave.write({kM0}, {(wave.read({kM0}).bits & ~0xFFU) | index});
  });
}

const InstructionFamily kFamily = {
    {"s_getreg_b32", get_register},
    {"s_setreg_b32 s_setreg_imm32_b32", set_register},
    {"s_round_mode", [](Decoder& d) { set_mode(d, 0, 0x0F); }},
    {"s_denorm_mode", [](Decoder& d) { set_mode(d, 4, 0xF0); }},
    {"s_set_gpr_idx_on", begin_indexing},
    {"s_set_gpr_idx_off", [](Decoder& d) { d.routine.indexed_operands.clear(); }},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
