// What the definitions of vector instructions share. To keep the instantiations of loops few, a
// formula is written for 32 or 64 bits, and the opcode says how it is applied.
#pragma once

#include "emulator/amdgpu/floats.hpp"
#include "emulator/amdgpu/lanewise.hpp"
#include "emulator/isa/integers.hpp"

namespace kcts::emu::amdgpu {

using U32 = uint32_t;
using U64 = uint64_t;

inline bool mentions(const Decoder& decoder, std::string_view part) {
  return decoder.opcode().find(part) != std::string::npos;
}

inline bool ends_with(const Decoder& decoder, std::string_view suffix) {
  return decoder.opcode().ends_with(suffix);
}

/// What ends the opcode: i24, u32, b16 and the like.
inline IntegerType last_integer_type(const Decoder& decoder) {
  const std::string& opcode = decoder.opcode();
  const size_t last = opcode.rfind('_') + 1;
  return {static_cast<int>(std::strtol(&opcode[last + 1], nullptr, 10)), opcode[last] == 'i'};
}

/// If the opcode ends in a type of 16 bits, each operand of 32 bits becomes one of 16.
LaneLoop sized(const Decoder& decoder, LaneLoop loop);
/// Applies the `sized` loop; for v_pk_*, to both halves.
void apply(Decoder& decoder, const LaneLoop& loop, Flow flow = Flow::computed);

/// a * b + c, on f32 or f64.
LaneLoop fused_loop(Type type);

/// `make` takes a zero of the type that the opcode's last type is computed in.
template <class Make>
LaneLoop by_float_type(const Decoder& decoder, Make make) {
  return ends_with(decoder, "f64") ? make(0.0) : make(0.0F);
}

/// For a formula that is common only on f32.
template <class Float, class Formula>
LaneLoop loop_on(Formula formula) {
  if constexpr (std::is_same_v<Float, float>) {
    return all_lanes(formula);
  } else {
    return each_lane(formula);
  }
}

}  // namespace kcts::emu::amdgpu
