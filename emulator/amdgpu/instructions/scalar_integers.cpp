// The scalar ALU's moves, arithmetic and comparisons.
#include <functional>

#include "emulator/amdgpu/instructions/scalar_step.hpp"

namespace kcts::emu::amdgpu {
namespace {

int64_t as_signed(uint64_t word) { return static_cast<int32_t>(word); }

ScalarResult with_overflow(int64_t exact) {
  return {static_cast<uint64_t>(exact), exact != static_cast<int32_t>(exact)};
}
ScalarResult with_carry(uint64_t exact) { return {exact, exact >> 32 != 0}; }

ScalarResult add_signed(uint64_t a, uint64_t b, bool) {
  return with_overflow(as_signed(a) + as_signed(b));
}
ScalarResult add(uint64_t a, uint64_t b, bool carry) { return with_carry(a + b + (carry ? 1 : 0)); }
ScalarResult subtract(uint64_t a, uint64_t b, bool borrow) {
  return with_carry(a - b - (borrow ? 1 : 0));
}
ScalarResult multiply(uint64_t a, uint64_t b, bool) { return {a * b}; }

template <int kShift>
void shift_and_add(Decoder& decoder) {
  compute_scalar(decoder, Scc::given,
                 [](uint64_t a, uint64_t b, bool) { return with_carry((a << kShift) + b); });
}

template <class T, class Prefers>
void choose_extreme(Decoder& decoder) {
  compute_scalar(decoder, Scc::given, [](uint64_t a, uint64_t b, bool) {
    const bool is_first = Prefers()(static_cast<T>(a), static_cast<T>(b));
    return ScalarResult{is_first ? a : b, is_first};
  });
}

void update_with_constant(Decoder& decoder, Scc scc, ScalarFormula formula) {
  const ScalarOperand both = decoder.scalar_result(decoder.operand(0), Type::u32);
  decoder.emit(ScalarStep{formula, scc, Spread::from_word, both, both, short_constant(decoder)});
}

ScalarOperand moved_source(const Decoder& decoder, size_t index) {
  if (decoder.opcode().ends_with("k_i32")) return short_constant(decoder);
  return decoder.scalar_source(decoder.operand(index), scalar_type(decoder));
}

void move(Decoder& decoder) {
  decoder.emit(
      [to = decoder.scalar_result(decoder.operand(0), scalar_type(decoder)),
       from = moved_source(decoder, 1)](Wavefront& wave) { wave.write(to, wave.read(from)); });
}

void select(Decoder& decoder) {
  const ScalarOperand to = decoder.scalar_result(decoder.operand(0), scalar_type(decoder));
  const std::array choices = {decoder.operand_count() > 2 ? moved_source(decoder, 2) : to,
                              moved_source(decoder, 1)};
  decoder.emit([=](Wavefront& wave) {
    const ScalarRegister scc = wave.scalars[kScc];
    const Scalar chosen = wave.read(choices[scc.bits & 1]);
    wave.write(to, scc.undefined == 0 ? chosen
                                      : Scalar{chosen.bits, ~uint64_t{0},
                                               static_cast<Taint>(scc.taint | kDerived)});
  });
}

/// The chip reads s0 instead of a register that is out of range, and drops a write to one.
template <bool kIndexesResult>
void move_indexed(Decoder& decoder) {
  const ScalarOperand to = decoder.scalar_result(decoder.operand(0), scalar_type(decoder));
  const ScalarOperand from = moved_source(decoder, 1);
  decoder.emit([=](Wavefront& wave) {
    ScalarOperand indexed = kIndexesResult ? to : from;
    const uint64_t first = indexed.first + wave.read_defined({kM0}, "is a register's index");
    indexed.first = first < kVcc ? static_cast<int>(first) : kIndexesResult ? kDiscarded : 0;
    wave.write(kIndexesResult ? indexed : to, wave.read(kIndexesResult ? from : indexed));
  });
}

template <class T, class Holds>
ScalarResult compared(uint64_t a, uint64_t b, bool) {
  return {0, Holds()(static_cast<T>(a), static_cast<T>(b))};
}

template <class T>
ScalarFormula comparison_in(std::string_view opcode) {
  const std::string_view relation = opcode.substr(opcode.rfind('_') - 2, 2);
  if (relation == "eq") return compared<T, std::equal_to<>>;
  if (relation == "lg") return compared<T, std::not_equal_to<>>;
  if (relation == "gt") return compared<T, std::greater<>>;
  if (relation == "ge") return compared<T, std::greater_equal<>>;
  if (relation == "lt") return compared<T, std::less<>>;
  if (relation == "le") return compared<T, std::less_equal<>>;
  Decoder::not_modelled();
}

void compare(Decoder& decoder) {
  const std::string& opcode = decoder.opcode();
  const Type type = scalar_type(decoder);
  decoder.emit(ScalarStep{
      opcode.ends_with("i32") ? comparison_in<int32_t>(opcode) : comparison_in<uint64_t>(opcode),
      Scc::given,
      Spread::from_word,
      {kDiscarded},
      decoder.scalar_source(decoder.operand(0), type),
      opcode.starts_with("s_cmpk") ? short_constant(decoder)
                                   : decoder.scalar_source(decoder.operand(1), type)});
}

ScalarResult magnitude(uint64_t word) { return {static_cast<uint64_t>(std::abs(as_signed(word)))}; }

const InstructionFamily kFamily = {
    {"s_mov_b32 s_mov_b64 s_movk_i32", move},
    {"s_cselect_b32 s_cselect_b64 s_cmov_b32 s_cmov_b64 s_cmovk_i32", select},
    {"s_movrels_b32 s_movrels_b64", move_indexed<false>},
    {"s_movreld_b32 s_movreld_b64", move_indexed<true>},
    {"s_cmpk_* s_cmp_eq_i32 s_cmp_lg_i32 s_cmp_gt_i32 s_cmp_ge_i32 s_cmp_lt_i32 s_cmp_le_i32 "
     "s_cmp_eq_u32 s_cmp_lg_u32 s_cmp_gt_u32 s_cmp_ge_u32 s_cmp_lt_u32 s_cmp_le_u32 s_cmp_eq_u64 "
     "s_cmp_lg_u64",
     compare},
    {"s_add_u32 s_add_co_u32", [](Decoder& d) { compute_scalar(d, Scc::given, add); }},
    {"s_addc_u32 s_add_co_ci_u32", [](Decoder& d) { compute_scalar(d, Scc::given_and_read, add); }},
    {"s_add_nc_u64", [](Decoder& d) { compute_scalar(d, Scc::kept, add); }},
    {"s_add_i32 s_add_co_i32", [](Decoder& d) { compute_scalar(d, Scc::given, add_signed); }},
    {"s_addk_i32 s_addk_co_i32",
     [](Decoder& d) { update_with_constant(d, Scc::given, add_signed); }},
    {"s_sub_u32 s_sub_co_u32", [](Decoder& d) { compute_scalar(d, Scc::given, subtract); }},
    {"s_subb_u32 s_sub_co_ci_u32",
     [](Decoder& d) { compute_scalar(d, Scc::given_and_read, subtract); }},
    {"s_sub_nc_u64", [](Decoder& d) { compute_scalar(d, Scc::kept, subtract); }},
    {"s_sub_i32 s_sub_co_i32",
     [](Decoder& d) {
       compute_scalar(d, Scc::given, [](uint64_t a, uint64_t b, bool) {
         return with_overflow(as_signed(a) - as_signed(b));
       });
     }},
    {"s_mul_i32 s_mul_u64", [](Decoder& d) { compute_scalar(d, Scc::kept, multiply); }},
    {"s_mulk_i32", [](Decoder& d) { update_with_constant(d, Scc::kept, multiply); }},
    {"s_mul_hi_u32",
     [](Decoder& d) {
       compute_scalar(d, Scc::kept,
                      [](uint64_t a, uint64_t b, bool) { return ScalarResult{a * b >> 32}; });
     }},
    {"s_mul_hi_i32",
     [](Decoder& d) {
       compute_scalar(d, Scc::kept, [](uint64_t a, uint64_t b, bool) {
         return ScalarResult{static_cast<uint64_t>(as_signed(a) * as_signed(b)) >> 32};
       });
     }},
    {"s_lshl1_add_u32", shift_and_add<1>},
    {"s_lshl2_add_u32", shift_and_add<2>},
    {"s_lshl3_add_u32", shift_and_add<3>},
    {"s_lshl4_add_u32", shift_and_add<4>},
    {"s_min_i32", choose_extreme<int32_t, std::less<>>},
    {"s_min_u32", choose_extreme<uint32_t, std::less<>>},
    {"s_max_i32", choose_extreme<int32_t, std::greater_equal<>>},
    {"s_max_u32", choose_extreme<uint32_t, std::greater_equal<>>},
    {"s_abs_i32",
     [](Decoder& d) {
       compute_scalar(d, Scc::if_not_zero, [](uint64_t a, uint64_t, bool) { return magnitude(a); });
     }},
    {"s_absdiff_i32",
     [](Decoder& d) {
       compute_scalar(d, Scc::if_not_zero,
                      [](uint64_t a, uint64_t b, bool) { return magnitude(a - b); });
     }},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
