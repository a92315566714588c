// Integer arithmetic. `clamp` makes a result saturate.
#include "emulator/amdgpu/instructions/vector_names.hpp"
#include "emulator/amdgpu/instructions/words.hpp"

namespace kcts::emu::amdgpu {
namespace {

bool saturates(Decoder& decoder) { return decoder.take("clamp") != nullptr; }

/// v_subrev and v_subbrev take the first source from the second.
LaneLoop in_order(const Decoder& decoder, LaneLoop loop) {
  loop.is_reversed = mentions(decoder, "rev");
  return loop;
}

void add_or_subtract(Decoder& decoder) {
  const bool adds = mentions(decoder, "add");
  if (saturates(decoder)) {
    const auto formula = [type = last_integer_type(decoder), sign = adds ? 1 : -1](U32 a,
                                                                                   U32 b) -> U32 {
      return type.clamp(type.value(a) + sign * type.value(b));
    };
    return apply(decoder, in_order(decoder, each_lane(formula)));
  }
  if (adds) return apply(decoder, all_lanes([](U32 a, U32 b) { return a + b; }));
  apply(decoder, in_order(decoder, all_lanes([](U32 a, U32 b) { return a - b; })), Flow::cancels);
}

/// a - b - borrow is ~(~a + b + borrow), with the same carry.
struct CarryChain {
  U32 inverted;   // all ones to subtract
  U32 saturated;  // all ones with `clamp`

  Carried<U32> operator()(U32 a, U32 b, U32 carry_in) const {
    const U32 first = a ^ inverted;
    const U32 sum = first + b + carry_in;
    const U32 carry = carry_of(first, b, sum);
    return {(sum | (-carry & saturated)) ^ inverted, carry != 0};
  }
};

void with_carry(Decoder& decoder) {
  const CarryChain chain = {mentions(decoder, "add") ? 0 : ~0U, saturates(decoder) ? ~0U : 0};
  if (decoder.operand_count() == 4)
    return compute(decoder,
                   in_order(decoder, all_lanes([chain](U32 a, U32 b) { return chain(a, b, 0); })));
  LaneLoop loop = in_order(decoder, all_lanes(chain));
  loop.sources[2] = Type::mask;
  compute(decoder, loop);
}

/// In v_mad_i32_i24 and the like, the factors have a type of their own.
void multiply_add(Decoder& decoder) {
  const IntegerType factor = last_integer_type(decoder);
  const IntegerType sum = {mentions(decoder, "32") ? 32 : 16, factor.is_signed};
  LaneLoop loop =
      saturates(decoder)
          ? each_lane([=](U32 a, U32 b, U32 c) -> U32 {
              return sum.clamp(factor.value(a) * factor.value(b) + sum.value(c));
            })
          : all_lanes([=](U32 a, U32 b, U32 c) { return factor.extend(a) * factor.extend(b) + c; });
  if (sum.bits == 16) return apply(decoder, loop);
  if (factor.bits == 16) loop.sources[0] = loop.sources[1] = Type::u16;
  compute(decoder, loop);
}

void multiply(Decoder& decoder) {
  const IntegerType factor = last_integer_type(decoder);
  const IntegerType product = {factor.bits == 16 ? 16 : 32, factor.is_signed};
  apply(decoder, saturates(decoder) ? each_lane([=](U32 a, U32 b) -> U32 {
          return product.clamp(factor.value(a) * factor.value(b));
        })
                                    : all_lanes([=](U32 a, U32 b) {
                                        return factor.extend(a) * factor.extend(b);
                                      }));
}

/// The unsigned product counts a negative factor as 2^32 too much. `sign` is 1 if they have one.
[[gnu::always_inline]] inline Words product_of(U32 sign, U32 a, U32 b) {
  const U32 excess = (-(a >> 31 & sign) & b) + (-(b >> 31 & sign) & a);
  return {a * b, static_cast<U32>(U64{a} * b >> 32) - excess};
}

void multiply_high(Decoder& decoder) {
  compute(decoder, all_lanes([type = last_integer_type(decoder)](U32 a, U32 b) {
            return product_of(type.is_signed, type.extend(a), type.extend(b)).high;
          }));
}

/// The carry is bit 64 of the exact result.
void multiply_add_wide(Decoder& decoder) {
  const IntegerType factor = last_integer_type(decoder);
  const auto saturating = [=](U32 a, U32 b, U64 c) -> Carried<U64> {
    const IntegerType sum = {64, factor.is_signed};
    const Int128 whole = factor.value(a) * factor.value(b) + sum.value(c);
    return {static_cast<U64>(sum.clamp(whole)), (whole >> 64 & 1) != 0};
  };
  const auto wrapping = [sign = U32{factor.is_signed}](U32 a, U32 b, Words c) -> Carried<Words> {
    const Words product = product_of(sign, a, b);
    const Words sum = product + c;
    return {sum, (carry_of(product.high, c.high, sum.high) ^
                  ((product.high ^ c.high) >> 31 & sign)) != 0};
  };
  LaneLoop loop = saturates(decoder) ? each_lane(saturating) : all_lanes(wrapping);
  if (factor.is_signed) loop.sources[2] = Type::i64;
  compute(decoder, loop);
}

void shift_and_add_wide(Decoder& decoder) {
  compute(decoder, all_lanes([](Words a, U32 by, Words b) {
            return Words{a.low << by % 8, a.high << by % 8 | a.low >> 1 >> (31 - by % 8)} + b;
          }));
}

/// Flipping the bits of `order` turns the comparison into a signed minimum.
struct Extreme {
  Extreme(const Decoder& decoder, bool is_maximum)
      : order((last_integer_type(decoder).is_signed ? 0 : 1U << 31) ^ (is_maximum ? ~0U : 0)) {}

  U32 operator()(U32 a, U32 b) const { return std::min<int32_t>(a ^ order, b ^ order) ^ order; }

  U32 order;
};

void extreme(Decoder& decoder) {
  decoder.take("clamp");
  const Extreme first(decoder, mentions(decoder, "_max"));
  if (decoder.operand_count() == 3) return apply(decoder, all_lanes(first));
  const Extreme second(decoder, mentions(decoder, "max3") || mentions(decoder, "minmax"));
  apply(decoder, all_lanes([=](U32 a, U32 b, U32 c) { return second(first(a, b), c); }));
}

void median(Decoder& decoder) {
  decoder.take("clamp");
  apply(decoder, all_lanes([min = Extreme(decoder, false), max = Extreme(decoder, true)](
                               U32 a, U32 b, U32 c) { return max(min(a, b), min(max(a, b), c)); }));
}

/// Sums the absolute differences of the parts of two words.
struct Differences {
  explicit Differences(Decoder& decoder)
      : bits(last_integer_type(decoder).bits),
        shift(mentions(decoder, "_hi_") ? 16 : 0),
        skips_zeros(decoder.opcode().starts_with("v_m")),
        most(saturates(decoder) ? (mentions(decoder, "_pk_") ? 0xFFFF : ~0U) : ~U64{0}) {}

  U32 operator()(U32 a, U32 b, U32 addend) const {
    const IntegerType part = {bits, false};
    U64 sum = 0;
    for (int first = 0; first < 32; first += bits) {
      const U32 x = part.extend(a >> first);
      const U32 y = part.extend(b >> first);
      if (y != 0 || !skips_zeros) sum += std::max(x, y) - std::min(x, y);
    }
    return std::min((sum << shift) + addend, most);
  }

  int bits;
  int shift;
  bool skips_zeros;
  U64 most;
};

/// Four sums, each of a window that starts a byte further on.
void sliding_differences(Decoder& decoder) {
  compute(decoder, each_lane([sum = Differences(decoder)](U64 bytes, U32 reference, U64 addends) {
            U64 sums = 0;
            for (int i = 0; i < 4; ++i)
              sums |= U64{sum(bytes >> 8 * i, reference, addends >> 16 * i & 0xFFFF) & 0xFFFF}
                      << 16 * i;
            return sums;
          }));
}

void wide_sliding_differences(Decoder& decoder) {
  VectorOperands operands(decoder);
  std::array<Value, 3> sources = {operands.source(0, Type::u64), operands.source(1, Type::u32)};
  const Slot to = Decoder::rows(decoder.operand(0), 4);
  for (int i = 0; i < 4; ++i) {
    sources[2] = {decoder.source(decoder.operand(3), Type::u32, i)};
    const auto formula = [sum = Differences(decoder), i](U64 bytes, U32 reference, U32 addend) {
      return sum(bytes >> 8 * i, reference, addend);
    };
    emit_loop(decoder, each_lane(formula), Flow::computed, to + i, sources);
  }
}

void average_bytes(Decoder& decoder) {
  compute(decoder, each_lane([](U32 a, U32 b, U32 rounds_up) {
            return (a & b) + ((a ^ b) >> 1 & 0x7F7F7F7F) + ((a ^ b) & rounds_up & 0x01010101);
          }));
}

const InstructionFamily kFamily = {
    {"v_add_u* v_add_i* v_add_nc_* v_sub_u* v_sub_i* v_sub_nc_* v_subrev_u* v_subrev_nc_* "
     "v_pk_add_u16 v_pk_add_i16 v_pk_sub_u16 v_pk_sub_i16",
     add_or_subtract},
    {"v_add_co_* v_addc_co_u32 v_sub_co_* v_subb_co_u32 v_subrev_co_* v_subbrev_co_u32",
     with_carry},
    {"v_mul_lo_u16 v_mul_lo_u32 v_mul_u32_u24 v_mul_i32_i24 v_pk_mul_lo_u16", multiply},
    {"v_mul_hi_*", multiply_high},
    {"v_mad_u16 v_mad_i16 v_mad_legacy_u16 v_mad_legacy_i16 v_mad_u32_* v_mad_i32_* v_pk_mad_*",
     multiply_add},
    {"v_mad_u64_u32 v_mad_i64_i32 v_mad_co_*", multiply_add_wide},
    {"v_min_u* v_min_i* v_max_u* v_max_i* v_min3_u* v_min3_i* v_max3_u* v_max3_i* v_minmax_u32 "
     "v_minmax_i32 "
     "v_maxmin_u32 v_maxmin_i32 v_pk_min_u16 v_pk_min_i16 v_pk_max_u16 v_pk_max_i16",
     extreme},
    {"v_med3_u* v_med3_i*", median},
    {"v_add3_u32",
     [](Decoder& d) { compute(d, all_lanes([](U32 a, U32 b, U32 c) { return a + b + c; })); }},
    {"v_xad_u32",
     [](Decoder& d) { compute(d, all_lanes([](U32 a, U32 b, U32 c) { return (a ^ b) + c; })); }},
    {"v_add_lshl_u32",
     [](Decoder& d) {
       compute(d, all_lanes([](U32 a, U32 b, U32 by) { return (a + b) << by % 32; }));
     }},
    {"v_lshl_add_u32",
     [](Decoder& d) {
       compute(d, all_lanes([](U32 a, U32 by, U32 b) { return (a << by % 32) + b; }));
     }},
    {"v_lshl_add_u64", shift_and_add_wide},
    {"v_sad_* v_msad_u8", [](Decoder& d) { compute(d, each_lane(Differences(d))); }},
    {"v_qsad_pk_u16_u8 v_mqsad_pk_u16_u8", sliding_differences},
    {"v_mqsad_u32_u8", wide_sliding_differences},
    {"v_lerp_u8", average_bytes},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
