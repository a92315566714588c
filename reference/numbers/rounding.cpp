#include "reference/numbers/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kcts {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Bits nan_bits(const Format& format, Bits sign) {
  if (format.specials == Specials::nan_at_negative_zero) return format.sign_bit();
  if (format.specials != Specials::ieee) return sign | format.magnitude_mask();
  return sign | (format.largest_finite() + 1) | (Bits{1} << (format.mantissa_bits - 1));
}

Bits overflow_bits(const Format& format, Bits sign, bool saturate) {
  if (saturate || format.specials == Specials::none) return sign | format.largest_finite();
  if (format.specials == Specials::ieee) return sign | (format.largest_finite() + 1);
  return nan_bits(format, sign);
}

/// significand / 2^shift, rounded. The significand has at most 53 bits.
Bits shift_rounding(Bits significand, int shift, Rounding rounding) {
  shift = std::min(shift, 60);
  const Bits half = Bits{1} << (shift - 1);
  switch (rounding) {
    case Rounding::nearest_even:
      return (significand + half - 1 + ((significand >> shift) & 1)) >> shift;
    case Rounding::nearest_away:
      return (significand + half) >> shift;
    case Rounding::away_from_zero:
      return (significand + 2 * half - 1) >> shift;
    case Rounding::toward_zero:
      break;
  }
  return significand >> shift;
}

/// The code of a finite magnitude, as if the format had no largest exponent.
Bits round_magnitude(const Format& format, double magnitude, Rounding rounding) {
  const auto raw = std::bit_cast<Bits>(magnitude);
  const int exponent = static_cast<int>(raw >> 52) - 1023;
  const Bits significand = (raw & ((Bits{1} << 52) - 1)) | (raw == 0 ? 0 : Bits{1} << 52);
  const int binade = std::max(exponent, format.least_exponent());
  const Bits steps =
      shift_rounding(significand, 52 - format.mantissa_bits + binade - exponent, rounding);
  // The leading one of `steps` carries into the exponent field, as does rounding up to 2.
  const Bits code =
      (static_cast<Bits>(binade - format.least_exponent()) << format.mantissa_bits) + steps;
  return format.has_zero() ? code : std::max<Bits>(code, 1) - 1;
}

template <DType kType>
[[gnu::flatten]] double decode_as(Bits bits) {
  const Format& format = format_of(kType);
  if (format.specials == Specials::integer) {
    if (kType == DType::i32) return static_cast<int32_t>(bits);
    return static_cast<double>(static_cast<int64_t>(bits));
  }
  const Bits code = bits & format.magnitude_mask();
  const bool negative = (bits & format.sign_bit()) != 0;
  const double sign = 1 - 2 * static_cast<int>(negative);
  if (format.specials == Specials::nan_at_negative_zero && code == 0 && negative) return kNan;
  if (code > format.largest_finite()) {
    const bool infinite = format.specials == Specials::ieee && code == format.largest_finite() + 1;
    return std::copysign(infinite ? kInfinity : kNan, sign);
  }
  const auto field = static_cast<int>(code >> format.mantissa_bits);
  const int64_t one = int64_t{1} << format.mantissa_bits;
  const bool subnormal = field == 0 && format.has_zero();
  const int64_t significand = (static_cast<int64_t>(code) & (one - 1)) + (subnormal ? 0 : one);
  const int exponent = subnormal ? format.least_exponent() : field - format.bias;
  return sign * static_cast<double>(significand) * power_of_two(exponent - format.mantissa_bits);
}

template <DType kType>
[[gnu::flatten]] Bits encode_as(double value, Saturation saturation, Rounding rounding) {
  const Format& format = format_of(kType);
  if (format.specials == Specials::integer) {
    return static_cast<Bits>(static_cast<int64_t>(value)) & (~Bits{0} >> (64 - 8 * format.bytes));
  }
  const Bits sign = format.sign_bit() * static_cast<Bits>(std::signbit(value));
  if (std::isnan(value) || (!format.is_signed && value <= 0)) return nan_bits(format, sign);
  if (std::isinf(value)) return overflow_bits(format, sign, saturation == Saturation::all);
  const Bits code = round_magnitude(format, std::fabs(value), rounding);
  if (code > format.largest_finite()) {
    return overflow_bits(format, sign, saturation != Saturation::none);
  }
  if (format.specials == Specials::nan_at_negative_zero && code == 0) return 0;
  return sign | code;
}

/// The two routines, compiled once for each format, so that its fields are constants.
template <size_t... kTypes>
constexpr auto coders(std::index_sequence<kTypes...>) {
  return std::array{std::pair{&decode_as<DType{kTypes}>, &encode_as<DType{kTypes}>}...};
}
constexpr auto kCoders = coders(std::make_index_sequence<kFormats.size()>());

}  // namespace

double decode(DType dtype, Bits bits) { return kCoders[static_cast<size_t>(dtype)].first(bits); }

Bits encode(DType dtype, double value, Saturation saturation, Rounding rounding) {
  return kCoders[static_cast<size_t>(dtype)].second(value, saturation, rounding);
}

}  // namespace kcts
