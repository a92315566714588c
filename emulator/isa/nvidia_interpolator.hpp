// The special function unit's interpolator, and its two commonest functions. They have no branches,
// so that a loop over lanes is vectorised.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "emulator/isa/nvidia_tables.hpp"

namespace kcts::emu::nvidia::in_lanes {

inline constexpr int32_t kFractionMask = (1 << 23) - 1;
inline constexpr int32_t kInfinityBits = 0x7F800000;
inline constexpr int32_t kNanBits = 0x7FFFFFFF;

/// Of 17 fraction bits, to 15. The squarer has no partial products below that.
[[gnu::always_inline]] inline int32_t truncated_square(int32_t x) {
  int32_t sum = 0;
#pragma GCC unroll 7
  for (int i = 1; i < 8; ++i) {
    const int32_t lower_bits = x & ((1 << (17 - i)) - 1);
    sum += -(x >> (17 - i) & 1) & ((1 << (15 - 2 * i)) + (lower_bits >> (i + 1)));
  }
  return sum;
}

/// GCC does not gather from an array of structures.
template <const auto& kTable>
inline constexpr auto kWordsOf =
    std::bit_cast<std::array<int32_t, 3 * kTable.segments.size()>>(kTable.segments);

/// A whole number of units of 2^-41. `position` counts segments, and has 17 fraction bits.
template <const auto& kTable>
[[gnu::always_inline]] inline double interpolate(uint32_t position) {
  const auto& words = kWordsOf<kTable>;
  const auto first = static_cast<int32_t>(position >> 17) * 3;
  const auto x = static_cast<int32_t>(position & 0x1FFFF);
  return words[first] * 0x1p15 + static_cast<double>(words[first + 1]) * x +
         (kTable.bias + words[first + 2] * truncated_square(x) * 4);
}

[[gnu::always_inline]] inline int32_t choose(bool condition, int32_t if_true, int32_t if_false) {
  return (if_true & -int32_t{condition}) | (if_false & ~-int32_t{condition});
}

/// The bits of an interpolated value times 2^exponent, truncated to f32 and flushed.
[[gnu::always_inline]] inline int32_t truncated_bits(double units, int32_t exponent) {
  const auto kept =
      static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(units) >> 29 << 29));
  const auto bits = static_cast<int32_t>(std::bit_cast<uint32_t>(kept) +
                                         (static_cast<uint32_t>(exponent - 41) << 23));
  return choose(bits > kFractionMask, bits, 0);
}

[[gnu::always_inline]] inline float reciprocal(float x) {
  const int32_t size = std::bit_cast<int32_t>(x) & INT32_MAX;
  const int32_t of_normal =
      truncated_bits(interpolate<kReciprocal>((size & kFractionMask) << 1), 127 - (size >> 23));
  const int32_t of_size = choose(size > kFractionMask, of_normal, kInfinityBits);
  return std::bit_cast<float>(
      choose(size > kInfinityBits, kNanBits, of_size | (std::bit_cast<int32_t>(x) & INT32_MIN)));
}

[[gnu::always_inline]] inline float power_of_two(float x) {
  constexpr auto kTooLarge = std::bit_cast<int32_t>(128.0F);
  const int32_t size = std::bit_cast<int32_t>(x) & INT32_MAX;
  const bool is_negative = std::bit_cast<int32_t>(x) < 0;
  const auto fixed =
      static_cast<int32_t>(std::bit_cast<float>(std::min(size, kTooLarge)) * 0x1p23F);
  // A fraction is negated by inverting its bits.
  const int32_t power =
      choose(is_negative, choose((fixed & kFractionMask) == 0, -fixed, ~fixed), fixed);
  const int32_t in_range = truncated_bits(interpolate<kPower>(power & kFractionMask), power >> 23);
  const int32_t of_number =
      choose(size < kTooLarge, in_range, choose(is_negative, 0, kInfinityBits));
  return std::bit_cast<float>(choose(size > kInfinityBits, kNanBits, of_number));
}

}  // namespace kcts::emu::nvidia::in_lanes
