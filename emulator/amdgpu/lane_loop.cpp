#include "emulator/amdgpu/lane_loop.hpp"

#include "emulator/isa/rounding.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr std::array kRoundings = {Rounding::nearest, Rounding::up, Rounding::down, Rounding::zero};

void flush_subnormals(Type type, uint32_t* low, uint32_t* high) {
  const uint32_t exponent = type == Type::f16   ? 0x7C00
                            : type == Type::f32 ? 0x7F800000
                                                : 0x7FF00000;
  uint32_t* top = type == Type::f64 ? high : low;
  for (int lane = 0; lane < kMostLanes; ++lane) {
    if ((top[lane] & exponent) != 0) continue;
    const uint32_t sign = top[lane] & (type == Type::f16 ? 0x8000 : 0x80000000);
    low[lane] = 0;
    top[lane] = sign;
  }
}

bool obeys_mode(Type type) { return is_float(type) && type != Type::bf16; }

struct LoopStep {
  LaneLoop loop;
  Flow flow;
  std::array<Value, kMostSources> sources;
  std::array<Slot, 3> results;  // one that is not written repeats the first

  [[nodiscard]] bool writes(int which) const { return which == 0 || results[which] != results[0]; }

  void operator()(Wavefront& wave) const {
    const Mask active = wave.active;
    LaneArrays arrays;  // NOLINT(*-member-init): filled as far as the formula reads
    arrays.mode = wave.mode;
    Mask doubts = wave.shadows[results[0]].pending | wave.shadows[results[1]].pending;
    for (size_t i = 0; i < loop.count; ++i) {
      const auto& [low, high] = sources[i];
      arrays.from[i] = {wave.lanes_of(low), wave.lanes_of(high)};
      const Shadow& shadow = wave.shadows[low.slot];
      doubts |= (shadow.undefined & active) | shadow.pending | wave.shadows[high.slot].pending;
    }
    const bool is_whole = active == wave.all_lanes || !loop.writes_idle_lanes;
    if (!wave.mode.is_usual()) [[unlikely]] {
      run_in_mode(wave, arrays);
    } else if (is_whole || results[0] >= kFirstTemporary) {
      arrays.to = {wave.row(results[0]), wave.row(results[1]), wave.row(results[2])};
      loop.run(loop.formula.data(), arrays, active);
    } else {
      std::array<Row, 2> made;  // NOLINT(*-member-init): only what the loop writes is read
      arrays.to = {made[0].lanes.data(), made[1].lanes.data(), wave.row(results[2])};
      loop.run(loop.formula.data(), arrays, active);
      store(wave, arrays);
    }
    if (doubts != 0) [[unlikely]]
      return follow_doubts(wave);
    for (const Slot result : results) wave.shadows[result].undefined &= ~active;
  }

  void store(const Wavefront& wave, const LaneArrays& arrays) const {
    wave.write(results[0], arrays.to[0]);
    if (writes(1)) wave.write(results[1], arrays.to[1]);
  }

  [[gnu::noinline]] void run_in_mode(Wavefront& wave, LaneArrays arrays) const {
    std::array<std::array<Row, 2>, kMostSources> flushed;  // NOLINT(*-member-init)
    for (size_t i = 0; i < loop.count; ++i) {
      const Type type = loop.sources[i];
      if (!obeys_mode(type) || !wave.mode.flushes_sources(type == Type::f32)) continue;
      for (int word = 0; word < (is_64_bit(type) ? 2 : 1); ++word) {
        std::copy_n(arrays.from[i][word], kMostLanes, flushed[i][word].lanes.data());
        arrays.from[i][word] = flushed[i][word].lanes.data();
      }
      flush_subnormals(type, flushed[i][0].lanes.data(), flushed[i][1].lanes.data());
    }
    std::array<Row, 2> made{};
    arrays.to = {made[0].lanes.data(), made[1].lanes.data(), wave.row(results[2])};
    const bool is_f32 = loop.result == Type::f32;
    const int rounding = is_f32 || loop.result == Type::f64 ? wave.mode.rounding(is_f32) : 0;
    {
      std::optional<HostRounding> host;
      if (rounding != 0) host.emplace(kRoundings[rounding]);
      loop.run(loop.formula.data(), arrays, wave.active);
    }
    if (obeys_mode(loop.result) && wave.mode.flushes_results(is_f32))
      flush_subnormals(loop.result, arrays.to[0], arrays.to[1]);
    store(wave, arrays);
  }

  /// Compilers leave the upper word of a 64-bit source unset when they need only the result's lower
  /// word, and either word of what they shift.
  [[gnu::noinline]] void follow_doubts(Wavefront& wave) const {
    Mask any = 0;
    Mask all = wave.active;
    Taint taint = 0;
    for (size_t i = 0; i < loop.count; ++i) {
      const auto& [low, high] = sources[i];
      wave.require_landed(low.slot, is_16_bit(loop.sources[i]) ? Halves::low : Halves::both);
      wave.require_landed(high.slot);
      if (low.constant != nullptr && flow != Flow::inserted) continue;
      Mask undefined = wave.shadows[low.slot].undefined & wave.active;
      if (flow == Flow::moved && is_64_bit(loop.sources[i]))
        undefined &= wave.shadows[high.slot].undefined;
      if (undefined != 0) taint = std::max(taint, wave.shadows[low.slot].taint);
      any |= undefined;
      all &= undefined;
    }
    const bool spreads = flow == Flow::computed || flow == Flow::cancels || flow == Flow::moved;
    const bool computes = flow == Flow::computed || flow == Flow::cancels || flow == Flow::packed;
    for (const Slot result : results) {
      wave.require_landed(result, Halves::both, "overwritten");
      wave.define(result, spreads ? any : any & all, computes ? taint | kDerived : taint);
    }
  }
};

}  // namespace

void emit_loop(Decoder& decoder, const LaneLoop& loop, Flow flow, Slot result,
               std::span<const Value> sources, Slot carry) {
  if (sources.size() != loop.count) Decoder::not_modelled("its operands");
  LoopStep step{
      loop,
      flow,
      {},
      {result, is_64_bit(loop.result) ? result + 1 : result, loop.has_carry ? carry : result},
  };
  std::ranges::copy(sources, step.sources.begin());
  decoder.emit(step);
}

}  // namespace kcts::emu::amdgpu
