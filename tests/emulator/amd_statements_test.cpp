#include <fmt/format.h>
#include <gtest/gtest.h>

#include "emulator/amdgpu/object/statements.hpp"

namespace kcts::emu::amdgpu {
namespace {

std::string shown(const Operand& operand) {
  const std::string signs =
      fmt::format("{}{}{}", operand.is_negated ? "neg " : "", operand.is_absolute ? "abs " : "",
                  operand.is_sign_extended ? "sext " : "");
  const char* half = std::array{"", " low", " high"}.at(static_cast<size_t>(operand.half));
  switch (operand.form) {
    using enum Operand::Form;
    case vector:
      return fmt::format("{}row {}x{}{}", signs, operand.first, operand.count, half);
    case scalar:
      return fmt::format("{}scalar {}x{}", signs, operand.first, operand.count);
    case integer:
      return fmt::format("{}integer {}", signs, operand.value);
    case literal:
      return fmt::format("{}literal {}", signs, operand.value);
    case real:
      return fmt::format("{}real {}", signs, operand.real);
    case none:
      return "none";
    case name:
      break;
  }
  return signs + "name " + operand.name;
}

std::string shown(const Statement& statement) {
  std::string text = statement.opcode + std::array{"", " e32", " e64", " sdwa", " dpp"}.at(
                                            static_cast<size_t>(statement.suffix));
  for (const Operand& operand : statement.operands) text += "; " + shown(operand);
  for (const auto& [name, value, numbers] : statement.modifiers)
    text += fmt::format("; {}<{}>[{}]", name, value, fmt::join(numbers, " "));
  for (const Statement& part : statement.dual) text += " and " + shown(part);
  return text;
}

std::string read(std::string_view text) { return shown(parse_statement(text)); }

TEST(AmdStatements, NameRegistersByTheirNumbers) {
  EXPECT_EQ(read("v_mfma_f32_4x4x1_16b_f32 a[4:7], v1, a0, v[252:255]"),
            "v_mfma_f32_4x4x1_16b_f32; row 260x4; row 1x1; row 256x1; row 252x4");
  EXPECT_EQ(read("s_and_b64 exec, vcc, ttmp[4:5]"),
            "s_and_b64; scalar 126x2; scalar 106x2; scalar 112x2");
  EXPECT_EQ(read("s_add_u32 flat_scratch_hi, vcc_lo, m0"),
            "s_add_u32; scalar 103x1; scalar 106x1; scalar 124x1");
  EXPECT_EQ(read("s_mov_b32 null, src_scc"), "s_mov_b32; none; scalar 128x1");
  EXPECT_EQ(read("v_add_f16_e32 v0.l, s105, v1.h"),
            "v_add_f16 e32; row 0x1 low; scalar 105x1; row 1x1 high");
}

TEST(AmdStatements, TellInlineConstantsFromLiterals) {
  EXPECT_EQ(read("v_fma_f32 v0, -16, -0.5, 0xffffffff"),
            "v_fma_f32; row 0x1; integer -16; real -0.5; literal 4294967295");
  EXPECT_EQ(read("s_addc_u32 s1, lit(0x1), -0x4"), "s_addc_u32; scalar 1x1; literal 1; literal -4");
}

TEST(AmdStatements, KeepTheSignsOfOperands) {
  EXPECT_EQ(read("v_fma_f16 v0.h, -|v3.h|, neg(1.0), |-2| clamp mul:2"),
            "v_fma_f16; row 0x1 high; neg abs row 3x1 high; neg real 1; abs integer -2; "
            "clamp<>[]; mul<2>[2]");
  EXPECT_EQ(read("v_add_u32_sdwa v0, sext(v1), -v[2:3] src0_sel:WORD_1"),
            "v_add_u32 sdwa; row 0x1; sext row 1x1; neg row 2x2; src0_sel<WORD_1>[]");
}

TEST(AmdStatements, FindModifiersWhereverTheyStand) {
  EXPECT_EQ(read("v_mov_b32_e64_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf"),
            "v_mov_b32 dpp; row 0x1; row 1x1; quad_perm<[1,0,3,2]>[1 0 3 2]; row_mask<0xf>[15]");
  EXPECT_EQ(read("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1"),
            "s_setreg_imm32_b32; integer 1; hwreg<HW_REG_MODE, 2, 2>[2 2]");
  EXPECT_EQ(read("s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)"),
            "s_delay_alu; instid0<VALU_DEP_1>[]; instskip<NEXT>[]");
  EXPECT_EQ(read("buffer_inv sc0 sc1"), "buffer_inv; sc0<>[]; sc1<>[]");
  EXPECT_EQ(read("scratch_load_dword v0, off, off offset:-16"),
            "scratch_load_dword; row 0x1; none; none; offset<-16>[-16]");
  EXPECT_EQ(read("ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)"),
            "ds_swizzle_b32; row 0x1; row 1x1; swizzle<SWAP,16>[16]");
}

TEST(AmdStatements, HaveBothPartsOfADualIssue) {
  EXPECT_EQ(read("v_dual_mov_b32 v0, 1 :: v_dual_and_b32 v1, 0xff, v2"),
            "v_dual_mov_b32; row 0x1; integer 1 and v_dual_and_b32; row 1x1; literal 255; row 2x1");
}

TEST(AmdStatements, LeaveWhatTheyDoNotKnowAsNames) {
  EXPECT_EQ(read("s_mov_b64 s[105:106], src_shared_base"),
            "s_mov_b64; name s[105:106]; name src_shared_base");
  EXPECT_EQ(read("v_mov_b32 v256, v129/*Invalid register, operand has 'X' register class*/"),
            "v_mov_b32; name v256; name v129/*Invalid register, operand has 'X' register class*/");
  EXPECT_EQ(read(".long 0xffffffff"), "");
}

TEST(AmdStatements, AreFoundAmongTheDisassemblersLines) {
  const ListedLine line =
      parse_line("\ts_cbranch_execz 671// 00000000F538: BFA5029F <.text+0xab8>\n")
          .value_or(ListedLine{});
  EXPECT_EQ(line.text, "s_cbranch_execz 671");
  EXPECT_EQ(line.address, 0xF538);
  EXPECT_EQ(line.bytes, 4);
  EXPECT_FALSE(parse_line("Disassembly of section .text:\n"));
}

}  // namespace
}  // namespace kcts::emu::amdgpu
