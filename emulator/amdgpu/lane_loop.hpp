// Turns a formula on one lane's values into a step on rows. The types of the formula's parameters
// and result say how rows are read and written. Its first parameter may be the wave's Mode.
#pragma once

#include <utility>

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/isa/rounding.hpp"
#include "emulator/machine/wide_vectors.hpp"

namespace kcts::emu::amdgpu {

struct F16 {
  uint16_t bits;
};
struct Bf16 {
  uint16_t bits;
};
/// A result that also has a bit in a mask.
template <class T>
struct Carried {
  T value;
  bool carry;
};

template <class T>
consteval Type type_of() {
  if constexpr (std::is_same_v<T, bool>) return Type::mask;
  if constexpr (std::is_same_v<T, F16>) return Type::f16;
  if constexpr (std::is_same_v<T, Bf16>) return Type::bf16;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Type::f64 : Type::f32;
  if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? Type::i16 : Type::u16;
  if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? Type::i64 : Type::u64;
  return std::is_signed_v<T> ? Type::i32 : Type::u32;
}

inline constexpr size_t kMostSources = 5;

/// An operand's rows. A 16-bit value is in the low half, and a mask's bit is 0 or 1.
struct Value {
  Source low;
  Source high = {};  // of 64 bits
};

/// What a formula's loop works on.
struct LaneArrays {
  std::array<std::array<const uint32_t*, 2>, kMostSources> from;
  std::array<uint32_t*, 3> to;  // the low word, the high word and the carry
  Mode mode;
};

/// A formula, without its C++ type.
struct LaneLoop {
  using Run = void (*)(const void* formula, const LaneArrays& arrays, Mask lanes);

  Run run;
  bool writes_idle_lanes;  // those in a half of the wave that has an active one
  Type result;
  bool has_carry;
  size_t count;
  std::array<Type, kMostSources> sources;
  /// The formula is written for 32 bits, and each 16-bit operand is converted to or from them.
  bool is_widened = false;
  bool is_reversed = false;               // it takes the first two sources in the other order
  bool reads_subnormals = false;          // in every mode
  std::optional<Rounding> rounding = {};  // in place of MODE's
  /// A bit for each source that picks the result's bits from others. It must be defined in any
  /// Flow.
  uint8_t pickers = 0;
  alignas(8) std::array<std::byte, 48> formula = {};
};

/// Emits `result = formula(sources...)` for the active lanes. It checks waits, follows undefined
/// values, and obeys MODE's rounding and flushing, except that a formula that gives an F16
/// rounds it by itself. A 16-bit result is zero-extended. `carry` is a row too.
void emit_loop(Decoder& decoder, const LaneLoop& loop, Flow flow, Slot result,
               std::span<const Value> sources, Slot carry = 0);

namespace lane {

template <class T>
[[gnu::always_inline]] inline T read(const std::array<const uint32_t*, 2>& from, int lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(uint64_t{from[1][lane]} << 32 | from[0][lane]);
  } else if constexpr (std::is_class_v<T> && sizeof(T) == 2) {
    return {static_cast<uint16_t>(from[0][lane])};
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(from[0][lane]);
  } else {
    return static_cast<T>(from[0][lane]);
  }
}

template <class T>
struct Result {
  static constexpr Type kType = type_of<T>();
  static constexpr bool kHasCarry = false;

  [[gnu::always_inline]] static void write(const std::array<uint32_t*, 3>& to, int lane, T value) {
    if constexpr (sizeof(T) == 8) {
      to[0][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value));
      to[1][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value) >> 32);
    } else if constexpr (sizeof(T) == 4) {
      to[0][lane] = std::bit_cast<uint32_t>(value);
    } else if constexpr (std::is_class_v<T>) {
      to[0][lane] = value.bits;
    } else {
      to[0][lane] = static_cast<uint16_t>(value);
    }
  }
};

template <class T>
struct Result<Carried<T>> {
  static constexpr Type kType = type_of<T>();
  static constexpr bool kHasCarry = true;

  [[gnu::always_inline]] static void write(const std::array<uint32_t*, 3>& to, int lane,
                                           Carried<T> result) {
    Result<T>::write(to, lane, result.value);
    to[2][lane] = result.carry;
  }
};

template <class Formula, bool kHasMode, class Made, class... Sources>
struct Loops {
  using Indices = std::index_sequence_for<Sources...>;

  template <size_t... kIndex>
  [[gnu::always_inline]] static void in_lane(const Formula& formula, const LaneArrays& arrays,
                                             int lane, std::index_sequence<kIndex...>) {
    if constexpr (kHasMode) {
      Result<Made>::write(arrays.to, lane,
                          formula(arrays.mode, read<Sources>(arrays.from[kIndex], lane)...));
    } else {
      Result<Made>::write(arrays.to, lane, formula(read<Sources>(arrays.from[kIndex], lane)...));
    }
  }

  static void in_each(const void* formula, const LaneArrays& arrays, Mask lanes) {
    for (; lanes != 0; lanes &= lanes - 1)
      in_lane(*static_cast<const Formula*>(formula), arrays, std::countr_zero(lanes), Indices());
  }

  KCTS_WIDE_VECTORS [[gnu::flatten]] static void in_all(const void* formula,
                                                        const LaneArrays& given, Mask lanes) {
    const Formula local = *static_cast<const Formula*>(formula);
    const LaneArrays arrays = given;
#pragma GCC unroll 1
    for (int first = 0; lanes != 0; first += 32, lanes >>= 32) {
      if (static_cast<uint32_t>(lanes) == 0) continue;
      // A result may be one of the sources, but no lane reads another's.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
      for (int lane = 0; lane < 32; ++lane) in_lane(local, arrays, first + lane, Indices());
    }
  }

  static LaneLoop of(Formula formula, LaneLoop::Run run, bool writes_idle_lanes) {
    LaneLoop loop{run,
                  writes_idle_lanes,
                  Result<Made>::kType,
                  Result<Made>::kHasCarry,
                  sizeof...(Sources),
                  {type_of<Sources>()...}};
    static_assert(sizeof formula <= sizeof loop.formula &&
                  std::is_trivially_destructible_v<Formula>);
    new (loop.formula.data()) Formula(formula);
    return loop;
  }
};

template <class Formula, class Signature = decltype(&Formula::operator())>
struct LoopsOf;
template <class Formula, class Made, class... Sources>
struct LoopsOf<Formula, Made (Formula::*)(Sources...) const>
    : Loops<Formula, false, Made, Sources...> {};
template <class Formula, class Made, class... Sources>
struct LoopsOf<Formula, Made (Formula::*)(Mode, Sources...) const>
    : Loops<Formula, true, Made, Sources...> {};

}  // namespace lane

/// For a long or rare formula. It sees only active lanes.
template <class Formula>
LaneLoop each_lane(Formula formula) {
  return lane::LoopsOf<Formula>::of(formula, lane::LoopsOf<Formula>::in_each, false);
}

/// For a short formula that the compiler can vectorise. It also sees the junk in idle lanes.
template <class Formula>
LaneLoop all_lanes(Formula formula) {
  if (!has_wide_vectors()) return each_lane(formula);
  return lane::LoopsOf<Formula>::of(formula, lane::LoopsOf<Formula>::in_all, true);
}

}  // namespace kcts::emu::amdgpu
