// Logic, shifts, and fields of bits. Compilers build words from parts with these, and some parts
// may be undefined.
#include "emulator/amdgpu/instructions/vector_names.hpp"
#include "emulator/amdgpu/instructions/words.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// The result is defined if any source of its bits is, and the source that picks them.
void combine(Decoder& decoder, LaneLoop loop, size_t picker) {
  loop.pickers = 1U << picker;
  apply(decoder, loop, Flow::inserted);
}

void and_or(Decoder& decoder) {
  const size_t mask = decoder.operand(1).form == Operand::Form::vector ? 1 : 0;
  const LaneLoop loop = all_lanes([](U32 a, U32 b, U32 c) { return (a & b) | c; });
  if (decoder.operand(1 + mask).form == Operand::Form::vector)
    return compute(decoder, loop, Flow::inserted);
  combine(decoder, loop, mask);
}

void look_up(Decoder& decoder) {
  const auto table = static_cast<U32>(decoder.take_number("bitop3"));
  // A constant that sets bits of the result makes those defined.
  const auto constant_or = [&](size_t i, U32 otherwise) -> U32 {
    return decoder.constant(decoder.operand(i), Type::u32).value_or(otherwise);
  };
  U32 always_set = ~0U;
  for (U32 row = 0; row < 8; ++row)
    always_set &= look_up_bits(table, constant_or(1, -(row >> 2)), constant_or(2, -(row >> 1 & 1)),
                               constant_or(3, -(row & 1)));
  apply(decoder, all_lanes([table](U32 a, U32 b, U32 c) { return look_up_bits(table, a, b, c); }),
        always_set != 0 ? Flow::inserted : Flow::merged);
}

/// What a right shift brings in. `sign` is 1 for an arithmetic one.
U32 fill_of(U32 top_word, U32 sign) { return -(top_word >> 31 & sign); }

void shift(Decoder& decoder) {
  if (decoder.opcode().starts_with("v_pk_")) decoder.take("clamp");
  const IntegerType type = last_integer_type(decoder);
  const U32 counts = type.bits - 1;
  const auto left = [=](U32 by, U32 a) { return a << (by & counts); };
  const auto right = [counts, sign = U32{type.is_signed}](U32 by, U32 a) {
    return (a ^ fill_of(a, sign)) >> (by & counts) ^ fill_of(a, sign);
  };
  apply(decoder, mentions(decoder, "lshl") ? all_lanes(left) : all_lanes(right), Flow::moved);
}

/// An index is widened and then shifted, so its lower word alone decides whether this is defined.
void shift_words_left(Decoder& decoder) {
  compute(decoder, all_lanes([](U32 by, Words a) {
            const U32 low = a.low << by % 32;
            const U32 high = a.high << by % 32 | a.low >> 1 >> (31 - by % 32);
            const U32 is_far = -(by >> 5 & 1);
            return Words{low & ~is_far, choose_bits(is_far, low, high)};
          }));
}

void shift_words_right(Decoder& decoder) {
  const bool is_signed = ends_with(decoder, "i64");
  LaneLoop loop = all_lanes([sign = U32{is_signed}](U32 by, Words a) {
    const U32 fill = fill_of(a.high, sign);
    const U32 high = funnel_right(fill, a.high, by);
    const U32 is_far = -(by >> 5 & 1);
    return Words{choose_bits(is_far, high, funnel_right(a.high, a.low, by)),
                 choose_bits(is_far, fill, high)};
  });
  if (is_signed) loop.sources[1] = Type::i64;
  compute(decoder, loop, Flow::moved);
}

void extract_field(Decoder& decoder) {
  compute(decoder, all_lanes([sign = U32{ends_with(decoder, "i32")}](U32 a, U32 first, U32 count) {
            const U32 fill = fill_of(a, sign);
            const U32 limit = 1U << count % 32;
            const U32 field = ((a ^ fill) >> first % 32 ^ fill) & (limit - 1);
            const U32 top = limit >> 1 & -sign;
            return (field ^ top) - top;
          }),
          Flow::moved);
}

void align(Decoder& decoder) {
  LaneLoop loop =
      all_lanes([unit = mentions(decoder, "byte") ? 3 : 0](U32 high, U32 low, U32 count) {
        return funnel_right(high, low, count << unit);
      });
  loop.sources[2] = Type::u16;  // op_sel may choose the count's half
  combine(decoder, loop, 2);
}

/// A byte of `selectors` names a byte of high:low, the sign of one of its halves, 0 or 0xFF.
U32 permuted(U32 high, U32 low, U32 selectors) {
  const auto byte = [&](int first_bit) {
    const U32 selector = selectors >> first_bit & 0xFF;
    const U32 index = selector < 8 ? selector : 2 * selector + 1;
    const U32 chosen = ((index & 4) != 0 ? high : low) >> 8 * (index & 3);
    const U32 fill = selector < 12 ? -(chosen >> 7 & 1) : selector == 12 ? 0 : ~0U;
    return ((selector < 8 ? chosen : fill) & 0xFF) << first_bit;
  };
  return byte(0) | byte(8) | byte(16) | byte(24);
}

/// Each gives -1 if it finds nothing.
void find_bit(Decoder& decoder) {
  const bool is_from_top = !ends_with(decoder, "b32");
  compute(decoder, each_lane([is_from_top, sign = U32{ends_with(decoder, "i32")}](U32 a) -> U32 {
            const U32 bits = a ^ fill_of(a, sign);
            if (bits == 0) return ~0U;
            return is_from_top ? std::countl_zero(bits) : std::countr_zero(bits);
          }));
}

const InstructionFamily kFamily = {
    {"v_and_b16 v_and_b32",
     [](Decoder& d) { apply(d, all_lanes([](U32 a, U32 b) { return a & b; }), Flow::merged); }},
    {"v_or_b16 v_or_b32",
     [](Decoder& d) { apply(d, all_lanes([](U32 a, U32 b) { return a | b; }), Flow::inserted); }},
    {"v_xor_b16 v_xor_b32",
     [](Decoder& d) { apply(d, all_lanes([](U32 a, U32 b) { return a ^ b; })); }},
    {"v_not_b16 v_not_b32", [](Decoder& d) { apply(d, all_lanes([](U32 a) { return ~a; })); }},
    {"v_xnor_b32",
     [](Decoder& d) { compute(d, each_lane([](U32 a, U32 b) { return ~(a ^ b); })); }},
    {"v_or3_b32",
     [](Decoder& d) {
       compute(d, all_lanes([](U32 a, U32 b, U32 c) { return a | b | c; }), Flow::inserted);
     }},
    {"v_xor3_b32",
     [](Decoder& d) { compute(d, all_lanes([](U32 a, U32 b, U32 c) { return a ^ b ^ c; })); }},
    {"v_and_or_b32", and_or},
    {"v_bitop3_b16 v_bitop3_b32", look_up},
    {"v_lshl_or_b32",
     [](Decoder& d) {
       combine(d, all_lanes([](U32 a, U32 by, U32 b) { return a << by % 32 | b; }), 1);
     }},
    {"v_lshlrev_* v_lshrrev_* v_ashrrev_* v_pk_lshlrev_b16 v_pk_lshrrev_b16 v_pk_ashrrev_i16",
     shift},
    {"v_lshlrev_b64", shift_words_left},
    {"v_lshrrev_b64 v_ashrrev_i64", shift_words_right},
    {"v_bfe_u32 v_bfe_i32", extract_field},
    {"v_bfi_b32",
     [](Decoder& d) {
       combine(d, all_lanes([](U32 by, U32 a, U32 b) { return choose_bits(by, a, b); }), 0);
     }},
    {"v_bfm_b32",
     [](Decoder& d) {
       compute(d, each_lane(
                      [](U32 count, U32 first) { return ((1U << count % 32) - 1) << first % 32; }));
     }},
    {"v_alignbit_b32 v_alignbyte_b32", align},
    {"v_perm_b32",
     [](Decoder& d) {
       combine(d, all_lanes([](U32 a, U32 b, U32 c) { return permuted(a, b, c); }), 2);
     }},
    {"v_bfrev_b32",
     [](Decoder& d) { compute(d, all_lanes([](U32 a) { return reversed_bits(a); })); }},
    {"v_bcnt_u32_b32",
     [](Decoder& d) {
       compute(d, all_lanes([](U32 a, U32 sum) -> U32 { return sum + std::popcount(a); }));
     }},
    {"v_ffbh_u32 v_ffbh_i32 v_ffbl_b32 v_clz_i32_u32 v_cls_i32 v_ctz_i32_b32", find_bit},
    {"v_prng_b32",
     [](Decoder& d) {
       compute(d, each_lane([](U32 state) { return state << 1 ^ (state >> 31) * 197; }));
     }},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
