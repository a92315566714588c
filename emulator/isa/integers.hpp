// Formulas on integers and bits. None has a branch, so that a loop over lanes is vectorised.
#pragma once

#include <cstdint>
#include <type_traits>

namespace kcts::emu {

__extension__ using Int128 = __int128;

/// An integer in the low bits of a lane.
struct IntegerType {
  constexpr IntegerType(int width, bool has_sign) : bits(width), is_signed(has_sign) {}

  /// Fills the lane's higher bits with zeros, or with the sign.
  template <class T>
  [[nodiscard]] T extend(T lane) const {
    const T sign = static_cast<T>(is_signed) << (bits - 1);
    return ((lane & ~T{0} >> (8 * sizeof(T) - bits)) ^ sign) - sign;
  }
  /// A number whose order, as a signed one, is the lane's.
  template <class T>
  [[nodiscard]] std::make_signed_t<T> key(T lane) const {
    return lane << (8 * sizeof(T) - bits) ^ static_cast<T>(!is_signed) << (8 * sizeof(T) - 1);
  }
  [[nodiscard]] Int128 value(uint64_t lane) const {
    return is_signed ? Int128{static_cast<int64_t>(extend(lane))} : Int128{extend(lane)};
  }
  [[nodiscard]] Int128 clamp(Int128 number) const {
    const Int128 most = (Int128{1} << (is_signed ? bits - 1 : bits)) - 1;
    const Int128 least = is_signed ? ~most : 0;
    return number < least ? least : number > most ? most : number;
  }

  int bits;
  bool is_signed;
};

inline uint32_t choose_bits(uint32_t by, uint32_t set, uint32_t clear) {
  return (by & set) | (~by & clear);
}

/// Each bit of the result is bit 4a + 2b + c of the truth table.
inline uint32_t look_up_bits(uint32_t table, uint32_t a, uint32_t b, uint32_t c) {
  const auto row = [&](int i) {
    return choose_bits(c, -(table >> (i + 1) & 1), -(table >> i & 1));
  };
  return choose_bits(a, choose_bits(b, row(6), row(4)), choose_bits(b, row(2), row(0)));
}

/// The low word of high:low, shifted right by `count` modulo 32.
inline uint32_t funnel_right(uint32_t high, uint32_t low, uint32_t count) {
  return low >> (count & 31) | high << 1 << (~count & 31);
}

template <class T>
T reversed_bits(T value) {
  T mask = ~T{0};
#pragma GCC unroll 6
  for (uint32_t width = 4 * sizeof(T); width > 0; width /= 2) {
    mask ^= mask << width;
    value = (value >> width & mask) | (value & mask) << width;
  }
  return value;
}

}  // namespace kcts::emu
