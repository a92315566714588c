#pragma once

#include <bit>

#include "reference/numbers/formats.hpp"

namespace kcts {

/// What overflow and infinity become.
enum class Saturation : uint8_t {
  all,     // both give the largest finite value
  finite,  // overflow gives the largest finite value; infinity is as under `none`
  none,    // both give infinity, or NaN where the format has no infinity
};

enum class Rounding : uint8_t { nearest_even, nearest_away, toward_zero, away_from_zero };

/// The value of a bit pattern. Exact, except for i64 beyond 2^53.
double decode(DType dtype, Bits bits);

/// Rounds once, keeping subnormals. Overflow is decided after rounding. Integers are converted.
Bits encode(DType dtype, double value, Saturation saturation = Saturation::none,
            Rounding rounding = Rounding::nearest_even);

inline double round_to(DType dtype, double value) { return decode(dtype, encode(dtype, value)); }
inline double max_finite(DType dtype) { return decode(dtype, format_of(dtype).largest_finite()); }

/// 2^exponent, for the exponents of normal doubles.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

inline constexpr double kLeastNormalF32 = power_of_two(-126);

inline double least_normal(DType dtype) { return power_of_two(format_of(dtype).least_exponent()); }

}  // namespace kcts
