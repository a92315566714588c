// The loops that turn a formula on one lane's values into a step. The types of the formula's
// parameters and result say how the operands are read: bool, an integer, float or double.
#pragma once

#include <utility>

#include "emulator/machine/wide_vectors.hpp"
#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {

template <class Formula, class Signature = decltype(&Formula::operator())>
struct Lanewise;

template <class Formula, class Result, class... Sources>
struct Lanewise<Formula, Result (Formula::*)(Sources...) const> {
  using Indices = std::index_sequence_for<Sources...>;

  Formula formula;
  Flow flow;
  Slot result;
  std::array<Slot, sizeof...(Sources)> sources;

  /// The sources are the operands from `first` on.
  static Lanewise of(Decoder& decoder, Formula formula, Flow flow, size_t first) {
    const std::array<Slot, sizeof...(Sources)> sources = {
        decoder.source<Sources>(decoder.operand(first++))...};
    if (first != decoder.operand_count()) decoder.malformed("it has too many operands");
    return {formula, flow, decoder.destination<Result>(decoder.operand(0)), sources};
  }

  template <size_t... kIndex>
  [[gnu::always_inline]] void in_active_lanes(Warp& warp, std::index_sequence<kIndex...>) const {
    LaneOf<Result>* to = warp.lanes<Result>(result);
    for (Mask rest = warp.active; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      to[lane] =
          to_lane(formula(from_lane<Sources>(warp.lanes<Sources>(sources[kIndex])[lane])...));
    }
    warp.flow(flow, result, sources);
  }

  template <size_t... kIndex>
  [[gnu::always_inline]] void in_all_lanes(Warp& warp, std::index_sequence<kIndex...>) const {
    alignas(32) LaneOf<Result> values[kLanes];
    const Formula local = formula;
    const std::array<const void*, sizeof...(Sources)> from = {warp.lanes(sources[kIndex])...};
    const bool is_whole = warp.active == kWholeWarp;
    LaneOf<Result>* to = is_whole ? warp.lanes<Result>(result) : values;
    // A result may be one of the sources, but no lane reads another's.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (int lane = 0; lane < kLanes; ++lane) {
      to[lane] = to_lane(
          local(from_lane<Sources>(static_cast<const LaneOf<Sources>*>(from[kIndex])[lane])...));
    }
    if (!is_whole) warp.write(result, values);
    warp.flow(flow, result, sources);
  }

  static void run_each(Warp& warp, const void* self) {
    static_cast<const Lanewise*>(self)->in_active_lanes(warp, Indices());
  }
  KCTS_WIDE_VECTORS [[gnu::flatten]] static void run_all(Warp& warp, const void* self) {
    static_cast<const Lanewise*>(self)->in_all_lanes(warp, Indices());
  }

  void emit_each(Decoder& decoder) const { decoder.append({run_each, Step::own(*this)}); }
  void emit_all(Decoder& decoder) const {
    decoder.append({has_wide_vectors() ? run_all : run_each, Step::own(*this)});
  }
};

// These read operands 1 and up, and write operand 0. They return true, for a Definition to return.

/// For a short formula that the compiler can vectorise. It also sees the junk in idle lanes.
template <class Formula>
bool compute(Decoder& decoder, Formula formula, Flow flow = Flow::computed) {
  Lanewise<Formula>::of(decoder, formula, flow, 1).emit_all(decoder);
  return true;
}

/// For a long or rare formula.
template <class Formula>
bool compute_each(Decoder& decoder, Formula formula, Flow flow = Flow::computed) {
  Lanewise<Formula>::of(decoder, formula, flow, 1).emit_each(decoder);
  return true;
}

/// Likewise, on slots that the definition has chosen.
template <class Formula, class... Slots>
void compute_into(Decoder& decoder, Flow flow, Slot result, Formula formula, Slots... sources) {
  Lanewise<Formula>{formula, flow, result, {sources...}}.emit_all(decoder);
}

template <class Formula, class... Slots>
void compute_each_into(Decoder& decoder, Flow flow, Slot result, Formula formula,
                       Slots... sources) {
  Lanewise<Formula>{formula, flow, result, {sources...}}.emit_each(decoder);
}

}  // namespace kcts::emu::ptx
