#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kcts::emu::ptx {

// clang-format off
enum class Type : uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64,
  f16, bf16, tf32, f32, f64, f16x2, bf16x2, f32x2, u16x2, s16x2,
  e4m3, e5m2, e4m3x2, e5m2x2, e2m1x2, e2m3x2, e3m2x2, ue8m0x2,
  b1, u2, s2, u4, s4, e2m1, e2m3, e3m2, ue8m0, ue4m3,
};

struct TypeFacts {
  std::string_view name;
  int bits;
};

inline constexpr std::array<TypeFacts, 42> kTypes = {{
  {"pred", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
  {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64},
  {"f16", 16}, {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
  {"f16x2", 32}, {"bf16x2", 32}, {"f32x2", 64}, {"u16x2", 32}, {"s16x2", 32},
  {"e4m3", 8}, {"e5m2", 8}, {"e4m3x2", 16}, {"e5m2x2", 16}, {"e2m1x2", 8}, {"e2m3x2", 16},
  {"e3m2x2", 16}, {"ue8m0x2", 16},
  {"b1", 1}, {"u2", 2}, {"s2", 2}, {"u4", 4}, {"s4", 4}, {"e2m1", 4}, {"e2m3", 6}, {"e3m2", 6},
  {"ue8m0", 8}, {"ue4m3", 8},
}};
// clang-format on

constexpr int bits_of(Type type) { return kTypes[static_cast<size_t>(type)].bits; }
constexpr size_t bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
/// The scalars b8 to s64.
constexpr bool is_integer(Type type) { return type >= Type::b8 && type <= Type::s64; }

constexpr std::optional<Type> type_named(std::string_view name) {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

}  // namespace kcts::emu::ptx
