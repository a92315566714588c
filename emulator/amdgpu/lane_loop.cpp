#include "emulator/amdgpu/lane_loop.hpp"

#include "emulator/amdgpu/loop_formats.hpp"
#include "emulator/waves/cancellation.hpp"

namespace kcts::emu::amdgpu {
namespace {

struct LoopStep {
  LaneLoop loop;
  Flow flow;
  uint32_t mode_bits;
  std::array<Value, kMostSources> sources;
  std::array<Slot, 3> results;  // one that is not written repeats the first

  [[nodiscard]] bool needs_no_formats() const {
    return !loop.is_widened && loop.rounding.value_or(Rounding::nearest) == Rounding::nearest;
  }
  [[nodiscard]] bool is_in_ieee_mode(const Wavefront& wave) const {
    return ((wave.mode.bits ^ Mode::kIeeeArithmetic) & mode_bits) == 0;
  }

  /// For so many sources of one row each. It leaves all but the usual case to `run`.
  template <size_t kCount>
  static void run_narrow(Wavefront& wave, const void* self) {
    const auto& step = *static_cast<const LoopStep*>(self);
    LaneArrays arrays;  // NOLINT(*-member-init): filled as far as the formula reads
    Mask doubts = (wave.active ^ wave.all_lanes) | wave.shadows[step.results[0]].pending;
#pragma GCC unroll 3
    for (size_t i = 0; i < kCount; ++i) {
      const Source from = step.sources[i].low;
      arrays.from[i][0] = wave.lanes_of(from);
      doubts |= wave.shadows[from.slot].undefined | wave.shadows[from.slot].pending;
    }
    if (doubts != 0 || !step.is_in_ieee_mode(wave)) return step.run(wave);
    arrays.mode = wave.mode;
    arrays.to[0] = wave.row(step.results[0]);
    arrays.to[2] = wave.row(step.results[2]);
    wave.shadows[step.results[0]].undefined &= ~wave.active;
    wave.shadows[step.results[2]].undefined &= ~wave.active;
    step.loop.run(step.loop.formula.data(), arrays, wave.active);
  }

  static void run_any(Wavefront& wave, const void* self) {
    static_cast<const LoopStep*>(self)->run(wave);
  }

  [[nodiscard]] Step::Run runner() const {
    constexpr std::array kByCount = {run_any, run_narrow<1>, run_narrow<2>, run_narrow<3>};
    const bool is_narrow =
        !is_64_bit(loop.result) &&
        std::none_of(loop.sources.begin(), loop.sources.begin() + loop.count, is_64_bit);
    return is_narrow && needs_no_formats() && loop.count < kByCount.size() ? kByCount[loop.count]
                                                                           : run_any;
  }

  [[gnu::noinline]] void run(Wavefront& wave) const {
    const Mask active = wave.active;
    LaneArrays arrays;  // NOLINT(*-member-init): filled as far as the formula reads
    arrays.mode = wave.mode;
    Mask doubts = wave.shadows[results[0]].pending | wave.shadows[results[1]].pending;
    for (size_t i = 0; i < loop.count; ++i) {
      const auto& [low, high] = sources[i];
      arrays.from[i] = {wave.lanes_of(low), wave.lanes_of(high)};
      const Shadow& lower = wave.shadows[low.slot];
      const Shadow& upper = wave.shadows[high.slot];
      doubts |= ((lower.undefined | upper.undefined) & active) | lower.pending | upper.pending;
    }
    const bool is_plain = needs_no_formats() && is_in_ieee_mode(wave);
    const bool is_in_place = active == wave.all_lanes || results[0] >= kFirstTemporary ||
                             (is_plain && !loop.writes_idle_lanes);
    std::array<Row, 2> made;  // NOLINT(*-member-init): only what the loop writes is read
    arrays.to = {is_in_place ? wave.row(results[0]) : made[0].lanes.data(),
                 is_in_place ? wave.row(results[1]) : made[1].lanes.data(), wave.row(results[2])};
    if (is_plain) {
      loop.run(loop.formula.data(), arrays, active);
    } else {
      run_in_formats(loop, arrays, active);
    }
    if (!is_in_place) {
      wave.write(results[0], arrays.to[0]);
      if (results[1] != results[0]) wave.write(results[1], arrays.to[1]);
    }
    if (doubts != 0) [[unlikely]]
      return follow_doubts(wave);
    for (const Slot result : results) wave.shadows[result].undefined &= ~active;
  }

  /// Compilers leave the upper word of a 64-bit integer unset when they need only the result's
  /// lower word, and either word of what they shift right.
  [[gnu::noinline]] void follow_doubts(Wavefront& wave) const {
    const bool spreads = flow == Flow::computed || flow == Flow::cancels || flow == Flow::moved;
    const bool computes = flow == Flow::computed || flow == Flow::cancels || flow == Flow::packed;
    Mask spread = 0;
    Mask in_upper_word = 0;
    Mask any = 0;
    Mask all = wave.active;
    Taint taint = 0;
    for (size_t i = 0; i < loop.count; ++i) {
      const auto& [low, high] = sources[i];
      wave.require_landed(low.slot, is_16_bit(loop.sources[i]) ? Halves::low : Halves::both);
      wave.require_landed(high.slot);
      if (low.constant != nullptr && flow != Flow::inserted) continue;
      Mask undefined = wave.shadows[low.slot].undefined & wave.active;
      const Mask upper = is_64_bit(loop.sources[i]) ? wave.shadows[high.slot].undefined : 0;
      if (flow == Flow::moved && is_64_bit(loop.sources[i])) undefined &= upper;
      if (undefined != 0) taint = std::max(taint, wave.shadows[low.slot].taint);
      if (const Mask only_upper = upper & wave.active & ~undefined; only_upper != 0 && computes) {
        taint = std::max(taint, wave.shadows[high.slot].taint);
        const bool needs_both = loop.sources[i] == Type::f64 || loop.result == Type::mask;
        (needs_both ? undefined : in_upper_word) |= only_upper;
      }
      if (spreads || (loop.pickers >> i & 1) != 0) {
        spread |= undefined;
      } else {
        any |= undefined;
        all &= undefined;
      }
    }
    if (flow == Flow::cancels) {
      const Shadow& sum = wave.shadows[sources[0].low.slot];
      const Shadow& term = wave.shadows[sources[1].low.slot];
      if (cancels(sum.taint, term.taint)) spread &= ~(sum.undefined & term.undefined);
    }
    for (const Slot result : results) {
      wave.require_landed(result, Halves::both, "overwritten");
      const bool is_upper = result == results[1] && result != results[0];
      wave.define(result, spread | (any & all) | (is_upper ? in_upper_word : 0),
                  computes ? taint | kDerived : taint);
    }
  }
};

}  // namespace

void emit_loop(Decoder& decoder, const LaneLoop& loop, Flow flow, Slot result,
               std::span<const Value> sources, Slot carry) {
  if (sources.size() != loop.count) Decoder::not_modelled("its operands");
  const Slot high = is_64_bit(loop.result) ? result + 1 : result;
  LoopStep step{
      loop, flow, mode_bits_of(loop), {}, {result, high, loop.has_carry ? carry : result}};
  std::ranges::copy(sources, step.sources.begin());
  if (loop.is_reversed) std::swap(step.sources[0], step.sources[1]);
  decoder.append({step.runner(), Step::own(step)});
}

}  // namespace kcts::emu::amdgpu
