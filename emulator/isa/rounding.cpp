#include "emulator/isa/rounding.hpp"

#include <algorithm>
#include <bit>

namespace kcts::emu {
namespace {

bool is_away_from_zero(Rounding rounding, bool is_negative) {
  return rounding == (is_negative ? Rounding::down : Rounding::up);
}

/// Drops from 1 to 63 bits.
uint64_t shift_rounding(uint64_t magnitude, int count, bool is_negative, Rounding rounding) {
  const uint64_t kept = magnitude >> count;
  const uint64_t dropped = magnitude - (kept << count);
  if (dropped == 0) return kept;
  if (rounding == Rounding::odd) return kept | 1;
  const bool goes_up = rounding == Rounding::nearest
                           ? dropped + (kept & 1) > uint64_t{1} << (count - 1)
                           : is_away_from_zero(rounding, is_negative);
  return goes_up ? kept + 1 : kept;
}

}  // namespace

HostRounding::HostRounding(Rounding rounding) : before_(std::fegetround()) {
  std::fesetround(rounding == Rounding::zero   ? FE_TOWARDZERO
                  : rounding == Rounding::down ? FE_DOWNWARD
                  : rounding == Rounding::up   ? FE_UPWARD
                                               : FE_TONEAREST);
}

HostRounding::~HostRounding() { std::fesetround(before_); }

double integer_to_double(uint64_t magnitude, bool is_negative, Rounding rounding) {
  const int excess = 11 - std::countl_zero(magnitude);
  const double size =
      excess <= 0 ? static_cast<double>(magnitude)
                  : static_cast<double>(shift_rounding(magnitude, excess, is_negative, rounding)) *
                        (1 << excess);
  return is_negative ? -size : size;
}

uint32_t encode(double value, const Spec& format, Rounding rounding, bool saturates) {
  if (std::isnan(value)) return format.nan;
  const bool is_negative = std::signbit(value);
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const int field = std::max(1, static_cast<int>(bits >> 52));
  const uint64_t significand = bits - (static_cast<uint64_t>(field - 1) << 52);
  const int above_least = (field - 1023) - (1 - format.bias);
  const int dropped = std::min(63, 52 - format.mantissa_bits + std::max(0, -above_least));
  // The leading one, and any carry, add to the exponent.
  uint64_t code = shift_rounding(significand, dropped, is_negative, rounding) +
                  (static_cast<uint64_t>(std::max(0, above_least)) << format.mantissa_bits);
  if (code > format.largest) {
    const bool is_infinite = std::isinf(value) || rounding == Rounding::nearest ||
                             is_away_from_zero(rounding, is_negative);
    code = is_infinite && !saturates ? format.infinity : format.largest;
  }
  if (code == 0 && format.nan == format.sign) return 0;
  return (is_negative ? format.sign : 0) | code;
}

}  // namespace kcts::emu
