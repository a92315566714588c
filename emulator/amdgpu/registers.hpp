// A vector register is a row of lanes. A 64-bit value takes two rows, or two scalar registers.
#pragma once

#include <array>

#include "emulator/amdgpu/syntax.hpp"
#include "emulator/waves/undefined.hpp"

namespace kcts::emu::amdgpu {

inline constexpr int kMostLanes = 64;
using Mask = uint64_t;

struct alignas(64) Row {
  std::array<uint32_t, kMostLanes> lanes;
};

/// Numbers a row. Past the named ones come those that last for one instruction.
using Slot = uint32_t;
inline constexpr Slot kConstantSlot = kNamedRows;  // only its shadow is used
inline constexpr Slot kFirstTemporary = kConstantSlot + 1;
inline constexpr Slot kSlots = kFirstTemporary + 47;

/// Where a step finds 32 bits for each lane.
struct Source {
  Slot slot = kConstantSlot;
  const uint32_t* constant = nullptr;
};

/// The 16-bit halves of a register, as masks of Shadow::pending.
enum class Halves : uint32_t { low = 0xFFFF, high = 0xFFFF0000, both = 0xFFFFFFFF };

/// What is known of a row besides its bits. A lane is undefined only if all of its bits are.
struct Shadow {
  Mask undefined = 0;
  /// Counts the loads that are yet to land: a byte for each half, from memory and from LDS.
  uint32_t pending = 0;
  Taint taint = 0;
};

/// What `null` is written to.
inline constexpr int kDiscarded = kNamedScalars + 1;
inline constexpr int kScalars = kDiscarded + 2;

/// Scalar registers hold masks of lanes, so each bit is defined or not.
struct ScalarRegister {
  uint32_t bits = 0;
  uint32_t undefined = 0;
  uint8_t pending = 0;
  Taint taint = 0;
};

struct Scalar {
  uint64_t bits = 0;
  uint64_t undefined = 0;
  Taint taint = 0;
};

/// One scalar register or two, or else a constant.
struct ScalarOperand {
  int first = -1;
  bool is_wide = false;
  uint64_t constant = 0;
};

inline constexpr ScalarOperand kSccOperand = {kScc};

/// The MODE register.
struct Mode {
  /// Rounds to nearest, and keeps subnormals.
  static constexpr uint32_t kIeeeArithmetic = 0xF0;

  uint32_t bits = kIeeeArithmetic;

  /// 0 is to nearest, 1 up, 2 down and 3 towards zero. f16 and f64 share their fields.
  [[nodiscard]] int rounding(bool is_f32) const {
    return static_cast<int>(bits >> (is_f32 ? 0 : 2) & 3);
  }
  [[nodiscard]] bool flushes_sources(bool is_f32) const {
    return (bits >> (is_f32 ? 4 : 6) & 1) == 0;
  }
  [[nodiscard]] bool flushes_results(bool is_f32) const {
    return (bits >> (is_f32 ? 5 : 7) & 1) == 0;
  }
  /// RDNA4 has neither bit; its waves start with both set.
  [[nodiscard]] bool clamps_nan() const { return (bits >> 8 & 1) != 0; }
  [[nodiscard]] bool is_ieee() const { return (bits >> 9 & 1) != 0; }
  /// FP16_OVFL, which FP8 conversions obey too.
  [[nodiscard]] bool saturates() const { return (bits >> 23 & 1) != 0; }
};

/// How an instruction reads an operand. It decides what a constant's bits are.
enum class Type : uint8_t { u16, i16, f16, bf16, u32, i32, f32, u64, i64, f64, mask };

constexpr bool is_16_bit(Type type) { return type <= Type::bf16; }
constexpr bool is_64_bit(Type type) { return type >= Type::u64 && type <= Type::f64; }
constexpr bool is_float(Type type) {
  return type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64;
}

}  // namespace kcts::emu::amdgpu
