// What the definitions of scalar instructions share. To keep the instantiations of the lanewise
// loops few, a formula is written for lanes of 32 or 64 bits, and its type is data.
#pragma once

#include <algorithm>

#include "emulator/isa/integers.hpp"
#include "emulator/isa/rounding.hpp"
#include "emulator/ptx/lanewise.hpp"

namespace kcts::emu::ptx {

inline void require_operands(const Decoder& decoder, size_t count) {
  if (decoder.operand_count() != count)
    decoder.malformed("it needs " + std::to_string(count) + " operands");
}

/// Takes the next type if it is one of these.
inline std::optional<Type> take_type_among(Decoder& decoder, std::initializer_list<Type> types) {
  for (const Type type : types) {
    if (decoder.next_type() == type) return decoder.take_type();
  }
  return std::nullopt;
}

/// Calls `define` with a zero of the unsigned type that a lane of `bits` has.
template <class Define>
bool by_width(int bits, Define define) {
  return bits == 64 ? define(uint64_t{}) : define(uint32_t{});
}

struct IntegerType : emu::IntegerType {
  using emu::IntegerType::IntegerType;
  explicit IntegerType(Type type) : IntegerType(bits_of(type), ptx::is_signed(type)) {}
};

/// Takes the next type if it is an integer of 16 bits or more.
inline std::optional<IntegerType> take_integer(Decoder& decoder) {
  const std::optional<Type> type = decoder.next_type();
  if (!type || !is_integer(*type) || bits_of(*type) < 16 || bits_of(*type) > 64)
    return std::nullopt;
  return IntegerType(decoder.take_type());
}

constexpr bool is_half_pair(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }
constexpr bool is_half(Type type) {
  return type == Type::f16 || type == Type::bf16 || is_half_pair(type);
}

/// Of one element. f64 has none.
constexpr Spec spec_of(Type type) {
  if (type == Type::f16 || type == Type::f16x2) return minifloat::f16();
  if (type == Type::bf16 || type == Type::bf16x2) return minifloat::bf16();
  if (type == Type::e4m3 || type == Type::e4m3x2) return minifloat::e4m3fn();
  if (type == Type::e5m2 || type == Type::e5m2x2) return minifloat::e5m2();
  if (type == Type::e2m1x2) return kE2m1;
  if (type == Type::e2m3x2) return kE2m3;
  if (type == Type::e3m2x2) return kE3m2;
  return type == Type::tf32 ? kTf32 : kF32;
}

/// One float in the low bits of a lane.
template <class T>
struct FloatType {
  FloatType(Type type, bool flushes) {
    constexpr bool kIsDouble = sizeof(T) == 8;
    const Spec spec = spec_of(type);
    least_normal = T{1} << (kIsDouble ? 52 : spec.mantissa_bits);
    sign = kIsDouble ? ~(~T{0} >> 1) : spec.sign;
    infinity = sign - least_normal;
    one = infinity >> 1 & infinity;
    least_kept = flushes ? least_normal : 0;
  }

  [[nodiscard]] T magnitude(T lane) const { return lane & (sign - 1); }
  [[nodiscard]] bool is_nan(T lane) const { return magnitude(lane) > infinity; }
  /// Also clears the lane's higher bits.
  [[nodiscard]] T flush(T lane) const {
    return (lane & sign) | (magnitude(lane) < least_kept ? 0 : magnitude(lane));
  }
  /// What an instruction makes of a NaN operand. Only f64 keeps its sign and payload.
  [[nodiscard]] T quiet(T nan) const { return sizeof(T) == 8 ? nan | least_normal >> 1 : sign - 1; }
  /// To [0, 1], and a NaN to 0.
  [[nodiscard]] T saturate(T lane) const { return lane > infinity ? 0 : lane < one ? lane : one; }
  /// To 0 or more, and a NaN stays.
  [[nodiscard]] T rectify(T lane) const { return (lane & sign) != 0 ? 0 : lane; }

  T sign;
  T infinity;
  T one;
  T least_normal;
  T least_kept;
};

inline std::optional<Rounding> take_rounding(Decoder& decoder) {
  const int index = decoder.take_one_of({"rn", "rz", "rm", "rp"});
  return index < 0 ? std::nullopt : std::optional(static_cast<Rounding>(index));
}

/// As f32 instructions write it.
inline float canonical(float value) {
  return std::isnan(value) ? minifloat::float_of(kF32.nan) : value;
}

template <class Float>
Float flushed(Float value, Float least_kept = std::numeric_limits<float>::min()) {
  return std::abs(value) < least_kept ? std::copysign(Float{0}, value) : value;
}

/// .ftz keeps a result that rounds to a normal number even if there were no least exponent.
inline double least_rounding_to_normal(const Spec& format) {
  return std::ldexp(1 - std::ldexp(0.25, -format.mantissa_bits), 1 - format.bias);
}

/// Applies `formula` to the sources, or to each of their halves.
template <class T, class Formula, class... Slots>
void on_elements(Decoder& decoder, Type type, Slot result, Formula formula, Slots... sources) {
  if constexpr (sizeof(T) == 4) {
    if (is_half_pair(type)) {
      const auto both = [=](std::conditional_t<true, uint32_t, Slots>... pairs)
                            __attribute__((always_inline)) {
                              return formula(pairs...) | formula((pairs >> 16)...) << 16;
                            };
      return compute_into(decoder, Flow::computed, result, both, sources...);
    }
  }
  compute_into(decoder, Flow::computed, result, formula, sources...);
}

/// Gives a slot with the f16 or bf16 in `half` as f32.
Slot widened(Decoder& decoder, Slot half, Type type);

}  // namespace kcts::emu::ptx
