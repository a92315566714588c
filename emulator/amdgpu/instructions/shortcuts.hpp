// Most of a formula on floats is for NaNs and flushed results, which most waves never meet.
#pragma once

#include "emulator/amdgpu/floats.hpp"
#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

/// What a shortcut gives where it cannot tell the result.
[[gnu::always_inline]] inline float unless(bool is_unusual, float value) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) | -uint32_t{is_unusual});
}

namespace lane {

template <class Shortcut, class Formula, class Signature = decltype(&Formula::operator())>
struct Shortened;

template <class Shortcut, class Formula, class Made, class... Sources>
struct Shortened<Shortcut, Formula, Made (Formula::*)(Mode, Sources...) const> {
  Formula formula;  // first, so that the whole serves as one
  Shortcut shortcut;

  /// Of so many lanes. Writes nothing unless it knows them all.
  template <int kCount, size_t... kIndex>
  [[gnu::always_inline]] bool try_lanes(const LaneArrays& arrays,
                                        std::index_sequence<kIndex...>) const {
    const std::array from = {arrays.from[kIndex][0]...};
    const Shortcut local = shortcut;
    alignas(32) uint32_t values[kCount];
    uint32_t unknown = 0;
    for (int lane = 0; lane < kCount; ++lane) {
      const float value = local(std::bit_cast<float>(from[kIndex][lane])...);
      values[lane] = std::bit_cast<uint32_t>(value);
      unknown |= -uint32_t{std::isnan(value)};
    }
    if (unknown != 0) return false;
    using Eight = uint32_t __attribute__((vector_size(32), aligned(4), may_alias));
    auto* to = reinterpret_cast<Eight*>(arrays.to[0]);
    auto* carries = reinterpret_cast<Eight*>(arrays.to[2]);
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 8; ++i) {
      if constexpr (Result<Made>::kHasCarry) carries[i] = Eight{};
      to[i] = reinterpret_cast<const Eight*>(values)[i];
    }
    return true;
  }

  KCTS_WIDE_VECTORS static void run(const void* self, const LaneArrays& arrays, Mask lanes) {
    const auto& both = *static_cast<const Shortened*>(self);
    const std::index_sequence_for<Sources...> indices;
    const bool is_done = !arrays.mode.flushes_results(true) && static_cast<uint32_t>(lanes) != 0 &&
                         (lanes >> 32 != 0 ? both.template try_lanes<kMostLanes>(arrays, indices)
                                           : both.template try_lanes<32>(arrays, indices));
    if (!is_done) in_full(self, arrays, lanes);
  }
  [[gnu::noinline]] static void in_full(const void* self, const LaneArrays& arrays, Mask lanes) {
    LoopsOf<Formula>::in_all(self, arrays, lanes);
  }
};

}  // namespace lane

/// As all_lanes, for a formula on the Mode and f32. `shortcut` takes the same floats. Where
/// subnormal results are kept, it gives a NaN, or else the formula's result, whose carry is clear.
template <class Shortcut, class Formula>
LaneLoop with_shortcut(Shortcut shortcut, Formula formula) {
  using Both = lane::Shortened<Shortcut, Formula>;
  LaneLoop loop = all_lanes(formula);
  if (!has_wide_vectors()) return loop;
  static_assert(sizeof(Both) <= sizeof loop.formula);
  new (loop.formula.data()) Both{formula, shortcut};
  loop.run = Both::run;
  return loop;
}

}  // namespace kcts::emu::amdgpu
