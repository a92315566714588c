// RDNA's scalar floats are defined as the vector instructions of the same names, in one lane.
#include "emulator/amdgpu/decoder.hpp"

namespace kcts::emu::amdgpu {
namespace {

std::string vector_opcode(const std::string& opcode) {
  if (opcode == "s_cvt_hi_f32_f16") return "v_cvt_f32_f16";
  if (opcode.starts_with("s_fmac_")) return "v_fma_" + opcode.substr(opcode.size() - 3);
  return "v" + opcode.substr(opcode.starts_with("v_s_") ? 3 : 1);
}

void in_one_lane(Decoder& decoder) {
  const std::string& opcode = decoder.opcode();
  Statement part = decoder.statement;
  part.opcode = vector_opcode(opcode);
  part.suffix = Statement::Suffix::e64;
  if (opcode.starts_with("s_fmac_")) part.operands.push_back(decoder.operand(0));
  if (opcode == "s_cvt_hi_f32_f16") part.operands.back().half = Operand::Half::high;
  const bool compares = opcode.starts_with("s_cmp_");
  const ScalarOperand to =
      compares ? kSccOperand : decoder.scalar_result(decoder.operand(0), Type::u32);
  const Slot row = decoder.temporary();
  Operand result;
  result.form = compares ? Operand::Form::scalar : Operand::Form::vector;
  result.first = compares ? kScc : static_cast<int>(row);
  result.count = 1;
  if (!compares) part.operands.erase(part.operands.begin());
  part.operands.insert(part.operands.begin(), result);

  decoder.emit([=](Wavefront& wave) {
    wave.active = 1;
    wave.row(row)[0] = 0;  // the upper half of a 16-bit result
    wave.shadows[row].undefined = 1;
  });
  decoder.take_all();
  decoder.decode_part(part);
  decoder.emit([=](Wavefront& wave) {
    const Taint taint = wave.taint_of(row, 0);
    if (!compares) wave.write(to, {wave.row(row)[0], taint != 0 ? ~0U : 0, taint});
    wave.active = wave.exec();
  });
}

const InstructionFamily kFamily = {
    {"s_cmp_* s_cvt_* s_add_f* s_sub_f* s_mul_f* s_fma* s_min_f* s_max_f* s_min_num_* s_max_num_* "
     "s_minimum_* s_maximum_* s_ceil_* s_floor_* s_trunc_* s_rndne_* v_s_*",
     in_one_lane},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
