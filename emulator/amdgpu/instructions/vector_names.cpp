#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {

LaneLoop sized(const Decoder& decoder, LaneLoop loop) {
  if (!ends_with(decoder, "16")) return loop;
  const auto narrow = [is_signed = ends_with(decoder, "i16")](Type& type) {
    if (type == Type::f32) type = Type::f16;
    if (type == Type::i32) type = Type::i16;
    if (type == Type::u32) type = is_signed ? Type::i16 : Type::u16;
  };
  narrow(loop.result);
  std::ranges::for_each(loop.sources, narrow);
  loop.is_widened = true;
  return loop;
}

void apply(Decoder& decoder, const LaneLoop& loop, Flow flow) {
  (decoder.opcode().starts_with("v_pk_") ? compute_packed : compute)(decoder, sized(decoder, loop),
                                                                     flow);
}

}  // namespace kcts::emu::amdgpu
