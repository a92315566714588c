// The scalar ALU's logic, shifts, fields and counts, and its updates of EXEC.
#include "emulator/amdgpu/instructions/scalar_step.hpp"
#include "emulator/isa/integers.hpp"

namespace kcts::emu::amdgpu {
namespace {

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

/// The formula of `s_and_b32`, `s_and_not1_saveexec_b64` and their like.
ScalarFormula logic_in(std::string_view opcode) {
  const auto is = [&](std::string_view name) { return opcode.substr(2).starts_with(name); };
  if (is("andn2_") || is("and_not1_"))
    return [](uint64_t a, uint64_t b, bool) { return ScalarResult{a & ~b}; };
  if (is("andn1_") || is("and_not0_"))
    return [](uint64_t a, uint64_t b, bool) { return ScalarResult{~a & b}; };
  if (is("orn2_") || is("or_not1_"))
    return [](uint64_t a, uint64_t b, bool) { return ScalarResult{a | ~b}; };
  if (is("orn1_") || is("or_not0_"))
    return [](uint64_t a, uint64_t b, bool) { return ScalarResult{~a | b}; };
  if (is("and_")) return [](uint64_t a, uint64_t b, bool) { return ScalarResult{a & b}; };
  if (is("or_")) return [](uint64_t a, uint64_t b, bool) { return ScalarResult{a | b}; };
  if (is("xor_")) return [](uint64_t a, uint64_t b, bool) { return ScalarResult{a ^ b}; };
  if (is("nand_")) return [](uint64_t a, uint64_t b, bool) { return ScalarResult{~(a & b)}; };
  if (is("xnor_")) return [](uint64_t a, uint64_t b, bool) { return ScalarResult{~(a ^ b)}; };
  return [](uint64_t a, uint64_t b, bool) { return ScalarResult{~(a | b)}; };  // s_nor, and s_not
}

void logic(Decoder& decoder) {
  const ScalarFormula formula = logic_in(decoder.opcode());
  if (decoder.opcode().find("exec_") == std::string::npos)
    return compute_scalar(decoder, Scc::if_not_zero, formula, Spread::bitwise);
  const Type type = scalar_type(decoder);
  const ScalarOperand exec = {kExec, is_64_bit(type)};
  const ScalarStep update = {formula,
                             Scc::if_not_zero,
                             Spread::bitwise,
                             exec,
                             decoder.scalar_source(decoder.operand(1), type),
                             exec};
  decoder.emit([update, to = decoder.scalar_result(decoder.operand(0), type),
                saves = decoder.opcode().find("saveexec") != std::string::npos](Wavefront& wave) {
    const Scalar before = wave.read(update.result);
    update(wave);
    wave.write(to, saves ? before : wave.read(update.result));
  });
}

template <class T>
ScalarResult shifted_left(uint64_t a, uint64_t b, bool) {
  return {a << b % kBits<T>};
}

template <class T>
ScalarResult shifted_right(uint64_t a, uint64_t b, bool) {
  return {static_cast<uint64_t>(static_cast<T>(a) >> b % kBits<T>)};
}

/// The second source holds the first bit, and from bit 16 on the width.
template <class T>
ScalarResult field_of(uint64_t a, uint64_t b, bool) {
  const unsigned width = std::min<unsigned>(b >> 16 & 0x7F, kBits<T>);
  if (width == 0) return {0};
  const auto top = static_cast<T>(shifted_right<T>(a, b, false).value << (kBits<T> - width));
  return {static_cast<uint64_t>(top >> (kBits<T> - width))};
}

template <class T>
ScalarResult field_mask(uint64_t a, uint64_t b, bool) {
  return {((uint64_t{1} << a % kBits<T>)-1) << b % kBits<T>};
}

template <class T>
ScalarResult reversed(uint64_t a, uint64_t, bool) {
  return {reversed_bits(static_cast<T>(a))};
}

template <class T, bool kBit>
ScalarResult count_of(uint64_t a, uint64_t, bool) {
  return {static_cast<uint64_t>(std::popcount(static_cast<T>(kBit ? a : ~a)))};
}

// These give -1 if there is no such bit.

template <class T, bool kBit>
ScalarResult lowest(uint64_t a, uint64_t, bool) {
  const auto bits = static_cast<T>(kBit ? a : ~a);
  return {static_cast<uint64_t>(bits == 0 ? -1 : std::countr_zero(bits))};
}

template <class T>
ScalarResult leading_zeros(uint64_t a, uint64_t, bool) {
  return {static_cast<uint64_t>(static_cast<T>(a) == 0 ? -1 : std::countl_zero(static_cast<T>(a)))};
}

template <class T>
ScalarResult leading_signs(uint64_t a, uint64_t, bool) {
  return leading_zeros<T>((a >> (kBits<T> - 1) & 1) != 0 ? ~a : a, 0, false);
}

template <class T>
ScalarResult sign_extended(uint64_t a, uint64_t, bool) {
  return field_of<int32_t>(a, kBits<T> << 16, false);
}

template <int kFirst, int kSecond>
ScalarResult packed(uint64_t a, uint64_t b, bool) {
  return {(a >> kFirst & 0xFFFF) | b >> kSecond << 16};
}

ScalarResult quads_with_a_bit(uint64_t a, uint64_t, bool) {
  uint64_t made = 0;
  for_each_lane(a, [&](int bit) { made |= uint64_t{1} << bit / 4; });
  return {made};
}

ScalarResult whole_quads(uint64_t a, uint64_t, bool) {
  uint64_t made = 0;
  for_each_lane(a, [&](int bit) { made |= uint64_t{15} << bit / 4 * 4; });
  return {made};
}

ScalarResult doubled_bits(uint64_t a, uint64_t, bool) {
  uint64_t made = 0;
  for_each_lane(a & ~0U, [&](int bit) { made |= uint64_t{3} << 2 * bit; });
  return {made};
}

template <Scc kScc, ScalarFormula kFormula, Spread kSpread = Spread::from_word>
void define(Decoder& decoder) {
  compute_scalar(decoder, kScc, kFormula, kSpread);
}

/// For a result whose bits are copies of the sources'.
template <Scc kScc, ScalarFormula kFormula>
constexpr Definition kRearranges = define<kScc, kFormula, Spread::bitwise>;

template <class T, bool kBit>
void test_bit(Decoder& decoder) {
  decoder.emit(ScalarStep{[](uint64_t a, uint64_t b, bool) {
                            const uint64_t bit = a >> b % kBits<T> & 1;
                            return ScalarResult{bit, (bit != 0) == kBit};
                          },
                          Scc::given,
                          Spread::bitwise,
                          {kDiscarded},
                          decoder.scalar_source(decoder.operand(0), scalar_type(decoder)),
                          decoder.scalar_source(decoder.operand(1), Type::u32)});
}

template <class T, bool kBit>
void set_bit(Decoder& decoder) {
  const ScalarOperand both = decoder.scalar_result(decoder.operand(0), scalar_type(decoder));
  decoder.emit(ScalarStep{[](uint64_t a, uint64_t b, bool) {
                            const uint64_t bit = uint64_t{1} << b % kBits<T>;
                            return ScalarResult{kBit ? a | bit : a & ~bit};
                          },
                          Scc::kept, Spread::bitwise, both, both,
                          decoder.scalar_source(decoder.operand(1), Type::u32)});
}

const InstructionFamily kFamily = {
    {"s_and_* s_andn1_* s_andn2_* s_or_* s_orn1_* s_orn2_* s_xor_* s_nand_* s_nor_* s_xnor_* "
     "s_not_*",
     logic},
    {"s_lshl_b32", kRearranges<Scc::if_not_zero, shifted_left<uint32_t>>},
    {"s_lshl_b64", kRearranges<Scc::if_not_zero, shifted_left<uint64_t>>},
    {"s_lshr_b32", kRearranges<Scc::if_not_zero, shifted_right<uint32_t>>},
    {"s_lshr_b64", kRearranges<Scc::if_not_zero, shifted_right<uint64_t>>},
    {"s_ashr_i32", kRearranges<Scc::if_not_zero, shifted_right<int32_t>>},
    {"s_ashr_i64", kRearranges<Scc::if_not_zero, shifted_right<int64_t>>},
    {"s_bfe_u32", kRearranges<Scc::if_not_zero, field_of<uint32_t>>},
    {"s_bfe_u64", kRearranges<Scc::if_not_zero, field_of<uint64_t>>},
    {"s_bfe_i32", kRearranges<Scc::if_not_zero, field_of<int32_t>>},
    {"s_bfe_i64", kRearranges<Scc::if_not_zero, field_of<int64_t>>},
    {"s_bfm_b32", define<Scc::kept, field_mask<uint32_t>>},
    {"s_bfm_b64", define<Scc::kept, field_mask<uint64_t>>},
    {"s_brev_b32", kRearranges<Scc::kept, reversed<uint32_t>>},
    {"s_brev_b64", kRearranges<Scc::kept, reversed<uint64_t>>},
    {"s_sext_i32_i8", kRearranges<Scc::kept, sign_extended<int8_t>>},
    {"s_sext_i32_i16", kRearranges<Scc::kept, sign_extended<int16_t>>},
    {"s_pack_ll_b32_b16", kRearranges<Scc::kept, packed<0, 0>>},
    {"s_pack_lh_b32_b16", kRearranges<Scc::kept, packed<0, 16>>},
    {"s_pack_hl_b32_b16", kRearranges<Scc::kept, packed<16, 0>>},
    {"s_pack_hh_b32_b16", kRearranges<Scc::kept, packed<16, 16>>},
    {"s_quadmask_b32 s_quadmask_b64", kRearranges<Scc::if_not_zero, quads_with_a_bit>},
    {"s_wqm_b32 s_wqm_b64", kRearranges<Scc::if_not_zero, whole_quads>},
    {"s_bitreplicate_b64_b32", kRearranges<Scc::kept, doubled_bits>},
    {"s_bcnt0_i32_b32", define<Scc::if_not_zero, count_of<uint32_t, false>, Spread::from_any>},
    {"s_bcnt0_i32_b64", define<Scc::if_not_zero, count_of<uint64_t, false>, Spread::from_any>},
    {"s_bcnt1_i32_b32 s_bcnt1_i32_b64",
     define<Scc::if_not_zero, count_of<uint64_t, true>, Spread::from_any>},
    {"s_ff0_i32_b32", define<Scc::kept, lowest<uint32_t, false>>},
    {"s_ff0_i32_b64", define<Scc::kept, lowest<uint64_t, false>>},
    {"s_ff1_i32_b32 s_ff1_i32_b64 s_ctz_i32_b32 s_ctz_i32_b64",
     define<Scc::kept, lowest<uint64_t, true>>},
    {"s_flbit_i32_b32 s_clz_i32_u32", define<Scc::kept, leading_zeros<uint32_t>>},
    {"s_flbit_i32_b64 s_clz_i32_u64", define<Scc::kept, leading_zeros<uint64_t>>},
    {"s_flbit_i32 s_cls_i32", define<Scc::kept, leading_signs<uint32_t>>},
    {"s_flbit_i32_i64 s_cls_i32_i64", define<Scc::kept, leading_signs<uint64_t>>},
    {"s_bitcmp0_b32", test_bit<uint32_t, false>},
    {"s_bitcmp0_b64", test_bit<uint64_t, false>},
    {"s_bitcmp1_b32", test_bit<uint32_t, true>},
    {"s_bitcmp1_b64", test_bit<uint64_t, true>},
    {"s_bitset0_b32", set_bit<uint32_t, false>},
    {"s_bitset0_b64", set_bit<uint64_t, false>},
    {"s_bitset1_b32", set_bit<uint32_t, true>},
    {"s_bitset1_b64", set_bit<uint64_t, true>},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
