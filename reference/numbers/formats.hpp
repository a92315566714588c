#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kcts {

/// An element's bit pattern, in the low bits.
using Bits = uint64_t;

enum class DType : uint8_t {
  f32,
  f16,
  bf16,
  e4m3fn,
  e5m2,
  e4m3fnuz,
  e5m2fnuz,
  e8m0,
  e2m1,
  i32,
  i64,
  u8
};

/// Which bit patterns are not finite numbers.
enum class Specials : uint8_t {
  ieee,                  // the top exponent holds infinity and NaNs
  nan_at_top,            // only the largest magnitude is NaN
  nan_at_negative_zero,  // FNUZ
  none,
  integer,
};

struct Format {
  DType dtype;
  std::string_view name;
  std::string_view safetensors_name;
  int bytes;  // of a tensor element; an element of an e2m1 tensor is a byte that holds two numbers
  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
  bool is_signed;

  /// A format with no mantissa has no room for subnormals, or for zero.
  [[nodiscard]] constexpr bool has_zero() const { return mantissa_bits > 0; }
  [[nodiscard]] constexpr int least_exponent() const { return (has_zero() ? 1 : 0) - bias; }
  [[nodiscard]] constexpr Bits magnitude_mask() const {
    return (Bits{1} << (exponent_bits + mantissa_bits)) - 1;
  }
  [[nodiscard]] constexpr Bits sign_bit() const { return is_signed ? magnitude_mask() + 1 : 0; }
  [[nodiscard]] constexpr Bits largest_finite() const {
    if (specials == Specials::ieee) return magnitude_mask() - (Bits{1} << mantissa_bits);
    return magnitude_mask() - (specials == Specials::nan_at_top ? 1 : 0);
  }
};

inline constexpr std::array<Format, 12> kFormats = {{
    {DType::f32, "f32", "F32", 4, 8, 23, 127, Specials::ieee, true},
    {DType::f16, "f16", "F16", 2, 5, 10, 15, Specials::ieee, true},
    {DType::bf16, "bf16", "BF16", 2, 8, 7, 127, Specials::ieee, true},
    {DType::e4m3fn, "e4m3fn", "F8_E4M3", 1, 4, 3, 7, Specials::nan_at_top, true},
    {DType::e5m2, "e5m2", "F8_E5M2", 1, 5, 2, 15, Specials::ieee, true},
    {DType::e4m3fnuz, "e4m3fnuz", "F8_E4M3FNUZ", 1, 4, 3, 8, Specials::nan_at_negative_zero, true},
    {DType::e5m2fnuz, "e5m2fnuz", "F8_E5M2FNUZ", 1, 5, 2, 16, Specials::nan_at_negative_zero, true},
    {DType::e8m0, "e8m0", "F8_E8M0", 1, 8, 0, 127, Specials::nan_at_top, false},
    {DType::e2m1, "e2m1", "F4", 1, 2, 1, 1, Specials::none, true},
    {DType::i32, "i32", "I32", 4, 0, 0, 0, Specials::integer, true},
    {DType::i64, "i64", "I64", 8, 0, 0, 0, Specials::integer, true},
    {DType::u8, "u8", "U8", 1, 0, 0, 0, Specials::integer, false},
}};

using DTypes = std::vector<DType>;
inline const DTypes kWideFloats = {DType::f32, DType::f16, DType::bf16};
inline const DTypes kFp8 = {DType::e4m3fn, DType::e5m2, DType::e4m3fnuz, DType::e5m2fnuz};
inline const DTypes kCastTypes = {DType::f32,  DType::f16,      DType::bf16,    DType::e4m3fn,
                                  DType::e5m2, DType::e4m3fnuz, DType::e5m2fnuz};
inline const DTypes kIndexTypes = {DType::i64, DType::i32};

constexpr const Format& format_of(DType dtype) { return kFormats[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return format_of(dtype).name; }
constexpr bool is_fp8(DType dtype) { return dtype >= DType::e4m3fn && dtype <= DType::e5m2fnuz; }
constexpr bool is_fnuz(DType dtype) {
  return format_of(dtype).specials == Specials::nan_at_negative_zero;
}

DType parse_dtype(std::string_view name);
std::vector<std::string> names_of(const DTypes& dtypes);

/// The FP8 type with the same fields in the other flavour (OCP or FNUZ); others map to themselves.
DType other_flavour(DType dtype);

}  // namespace kcts
