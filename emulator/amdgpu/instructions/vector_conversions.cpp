// Conversions among integers and floats of 16 bits or more. A float becomes an integer by
// saturating, and a NaN becomes 0.
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// For a formula that is written for 32 bits.
LaneLoop typed(LaneLoop loop, Type result, Type source) {
  loop.result = result;
  loop.sources[0] = source;
  loop.is_widened = is_16_bit(result) || is_16_bit(source);
  return loop;
}

Type last_float_type(const Decoder& decoder) {
  return ends_with(decoder, "f16") ? Type::f16 : Type::f32;
}

/// Converts two sources, into the halves of the result.
void convert_pair(Decoder& decoder, const LaneLoop& loop, Flow flow = Flow::computed) {
  VectorOperands operands(decoder);
  const Slot made = decoder.temporary(2);
  for (size_t i = 0; i < 2; ++i) {
    const Value source = operands.source(i, loop.sources[0]);
    emit_loop(decoder, loop, flow, made + i, {&source, 1});
    // For an integer, `clamp` only enables an exception's flag.
    if (decoder.take("clamp") != nullptr && is_float(loop.result))
      scale_and_clamp(decoder, made + i, loop.result, 1, true);
  }
  join_halves(decoder, operands.result(Type::u32), made);
  operands.finish();
}

/// The change of type does the work.
LaneLoop between_floats(Type result, Type source) {
  return typed(all_lanes([](Mode mode, float x) { return with_nan(mode, x, x); }), result, source);
}

void to_pair_of_f16(Decoder& decoder) {
  LaneLoop loop = between_floats(Type::f16, Type::f32);
  loop.rounding = mentions(decoder, "rtz") ? Rounding::zero : Rounding::nearest;
  convert_pair(decoder, loop);
}

/// It flushes and quiets its sources, unlike the manuals' pseudocode. LLVM relies on that.
void pack_f16(Decoder& decoder) {
  const auto quieted = [](Mode mode, F16 x) -> uint16_t {
    return x.bits | ((x.bits & 0x7FFF) > 0x7C00 ? 0x200 * mode.is_ieee() : 0);
  };
  convert_pair(decoder, all_lanes(quieted), Flow::moved);
}

U32 bf16_nan_of(float nan) { return minifloat::bits_of(nan) >> 16 | 0x40; }

void to_pair_of_bf16(Decoder& decoder) {
  LaneLoop loop = all_lanes([](float x) {
    const U32 bits = minifloat::bits_of(x);
    return std::isnan(x) ? bf16_nan_of(x) : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  });
  loop.result = Type::bf16;
  convert_pair(decoder, loop);
}

void from_bf16(Decoder& decoder) {
  compute(decoder, all_lanes([](Bf16 x) { return minifloat::float_of(U32{x.bits} << 16); }));
}

// The host would quiet a NaN that changes its width.

void f64_to_f32(Decoder& decoder) {
  compute(decoder, all_lanes([](Mode mode, double x) {
            const U32 payload = FloatBits<double>::of(x) >> 29 & 0x7FFFFF;
            const auto rounded = static_cast<float>(x);
            const U32 nan = (minifloat::bits_of(rounded) & 0xFF800000) |
                            (payload == 0 ? FloatBits<float>::kQuiet : payload);
            return with_nan(mode, unless_tiny(mode, rounded, static_cast<float>(x + x)),
                            minifloat::float_of(nan));
          }));
}

void f32_to_f64(Decoder& decoder) {
  compute(decoder, all_lanes([](Mode mode, float x) {
            using F = FloatBits<double>;
            const U64 bits = minifloat::bits_of(x);
            return with_nan(mode, double{x},
                            F::value(bits >> 31 << 63 | F::kInfinity | (bits & 0x7FFFFF) << 29));
          }));
}

/// The top bits of `random` are added below the last place, and the sum is truncated.
void round_stochastically(Decoder& decoder) {
  const bool is_bf16 = mentions(decoder, "bf16");
  LaneLoop loop = each_lane([is_bf16](float x, U32 random) {
    const Spec format = is_bf16 ? minifloat::bf16() : minifloat::f16();
    if (std::isnan(x)) return is_bf16 ? bf16_nan_of(x) : f16_nan_of(FloatBits<float>::quieted(x));
    if (std::isinf(x)) return encode(x, format, Rounding::nearest);
    const int dropped = 23 - format.mantissa_bits;
    const int last_place = std::max(std::ilogb(x), 1 - format.bias) - format.mantissa_bits;
    const U32 units = (static_cast<U32>(std::ldexp(double{std::abs(x)}, dropped - last_place)) +
                       (random >> (32 - dropped))) >>
                      dropped;
    return encode(std::copysign(std::ldexp(units, last_place), x), format, Rounding::nearest);
  });
  loop.result = Type::u16;
  compute(decoder, loop);
}

void from_integer(Decoder& decoder) {
  const IntegerType type = last_integer_type(decoder);
  if (mentions(decoder, "f64")) {
    return compute(decoder, each_lane([type](U32 bits) {
                     return static_cast<double>(static_cast<int64_t>(type.extend(U64{bits})));
                   }));
  }
  if (type.is_signed)
    return apply(decoder, all_lanes([](int32_t x) { return static_cast<float>(x); }));
  // A compiler may convert by a difference, which makes 0 negative when the host rounds down.
  apply(decoder, all_lanes([](U32 x) {
          return minifloat::float_of(minifloat::bits_of(static_cast<float>(x)) & ~kF32.sign);
        }));
}

void from_byte(Decoder& decoder) {
  compute(decoder, all_lanes([first_bit = 8 * (decoder.opcode().back() - '0')](U32 bytes) {
            return static_cast<float>(static_cast<int32_t>(bytes >> first_bit & 0xFF));
          }));
}

/// `whole` is a whole number, an infinity or a NaN.
U32 saturated(double whole, IntegerType type) {
  return std::isnan(whole) ? 0
                           : type.clamp(static_cast<int64_t>(std::clamp(whole, -0x1p40, 0x1p40)));
}

IntegerType result_type(const Decoder& decoder) {
  return {mentions(decoder, "16_") ? 16 : 32, mentions(decoder, "_i")};
}

/// For one source or two. `loop` makes a 16-bit integer of an f32.
void to_short(Decoder& decoder, const LaneLoop& loop) {
  decoder.take("clamp");
  const LaneLoop narrow = typed(loop, Type::u16, last_float_type(decoder));
  if (mentions(decoder, "_pk")) return convert_pair(decoder, narrow);
  compute(decoder, narrow);
}

void truncate(Decoder& decoder) {
  decoder.take("clamp");
  const IntegerType type = result_type(decoder);
  if (type.bits == 16)
    return to_short(decoder, each_lane([type](float x) { return saturated(x, type); }));
  if (ends_with(decoder, "f64"))
    return compute(decoder, each_lane([type](double x) { return saturated(x, type); }));
  const float least = type.is_signed ? -0x1p31F : 0;
  const float beyond = type.is_signed ? 0x1p31F : 0x1p32F;
  compute(decoder, all_lanes([=, most = static_cast<U32>(type.clamp(~0U))](float x) {
            const float within = x >= beyond ? 0 : x > least ? x : x <= least ? least : 0;
            const auto wrapped =
                static_cast<int32_t>(within >= 0x1p31F ? within - 0x1p32F : within);
            return x >= beyond ? most : static_cast<U32>(wrapped);
          }));
}

/// RDNA was measured to saturate a NaN by its sign here.
void round_down(Decoder& decoder) {
  decoder.take("clamp");
  const double offset = mentions(decoder, "_fl") ? 0 : 0.5;
  const LaneLoop loop = each_lane([offset, saturates_nan = is_rdna(decoder.family)](float x) {
    return saturated(
        saturates_nan && std::isnan(x) ? std::copysign(0x1p40, x) : std::floor(x + offset),
        {32, true});
  });
  compute(decoder, loop);
}

void normalise(Decoder& decoder) {
  const IntegerType type = result_type(decoder);
  to_short(decoder, each_lane([type](float x) {
             return saturated(
                 std::nearbyint(std::clamp<double>(x, -1, 1) * (type.is_signed ? 0x7FFF : 0xFFFF)),
                 type);
           }));
}

void insert_byte(Decoder& decoder) {
  decoder.take("clamp");
  const LaneLoop loop = each_lane([](Mode mode, float x, U32 place, U32 into) {
    const U32 byte = saturated(ToIntegral<float>(rounding_of(mode, true))(x), {8, false});
    return choose_bits(0xFFU << place % 4 * 8, byte << place % 4 * 8, into);
  });
  VectorOperands operands(decoder);
  const std::array<Value, 3> sources = {
      operands.source(0, Type::f32), operands.source(1, Type::u32),
      mentions(decoder, "accum") ? operands.accumulator(Type::u32) : operands.source(2, Type::u32)};
  emit_loop(decoder, loop, Flow::packed, operands.result(Type::u32), sources);
  operands.finish();
}

void saturate_pair(Decoder& decoder) {
  const IntegerType from = last_integer_type(decoder);
  convert_pair(decoder, each_lane([from](U32 x) -> uint16_t {
                 return IntegerType(16, from.is_signed).clamp(from.value(x));
               }));
}

uint16_t two_bytes(IntegerType type, int32_t low, int32_t high) {
  return static_cast<uint16_t>((type.clamp(low) & 0xFF) | (type.clamp(high) & 0xFF) << 8);
}

void shift_to_bytes(Decoder& decoder) {
  LaneLoop loop = each_lane(
      [type = IntegerType(8, mentions(decoder, "i8"))](int32_t low, int32_t high, U32 by) {
        return two_bytes(type, low >> by % 32, high >> by % 32);
      });
  loop.pickers = 1U << 2;
  compute(decoder, loop, Flow::packed);
}

void halves_to_bytes(Decoder& decoder) {
  compute(decoder, each_lane([](int32_t pair) {
            return two_bytes({8, false}, static_cast<int16_t>(pair), pair >> 16);
          }));
}

void extend(Decoder& decoder) {
  compute(decoder, all_lanes([type = last_integer_type(decoder)](uint16_t x) {
            return type.extend(U32{x});
          }),
          Flow::moved);
}

void sixteenths(Decoder& decoder) {
  compute(decoder,
          each_lane([](U32 x) { return static_cast<float>(IntegerType(4, true).value(x)) / 16; }));
}

const InstructionFamily kFamily = {
    {"v_cvt_f16_f32", [](Decoder& d) { compute(d, between_floats(Type::f16, Type::f32)); }},
    {"v_cvt_f32_f16", [](Decoder& d) { compute(d, between_floats(Type::f32, Type::f16)); }},
    {"v_cvt_pk_f16_f32 v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", to_pair_of_f16},
    {"v_pack_b32_f16", pack_f16},
    {"v_cvt_pk_bf16_f32", to_pair_of_bf16},
    {"v_cvt_f32_bf16", from_bf16},
    {"v_cvt_f32_f64", f64_to_f32},
    {"v_cvt_f64_f32", f32_to_f64},
    {"v_cvt_sr_f16_f32 v_cvt_sr_bf16_f32", round_stochastically},
    {"v_cvt_f16_i16 v_cvt_f16_u16 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_f64_i32 v_cvt_f64_u32",
     from_integer},
    {"v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3", from_byte},
    {"v_cvt_off_f32_i4", sixteenths},
    {"v_cvt_i16_f16 v_cvt_u16_f16 v_cvt_i32_f* v_cvt_u32_f* v_cvt_pk_i16_f32 v_cvt_pk_u16_f32",
     truncate},
    {"v_cvt_flr_i32_f32 v_cvt_floor_i32_f32 v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", round_down},
    {"v_cvt_norm_* v_cvt_pknorm_* v_cvt_pk_norm_*", normalise},
    {"v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32", insert_byte},
    {"v_cvt_pk_i16_i32 v_cvt_pk_u16_u32", saturate_pair},
    {"v_ashr_pk_i8_i32 v_ashr_pk_u8_i32", shift_to_bytes},
    {"v_sat_pk_u8_i16", halves_to_bytes},
    {"v_cvt_i32_i16 v_cvt_u32_u16", extend},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
