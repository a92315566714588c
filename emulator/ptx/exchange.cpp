#include "emulator/ptx/exchange.hpp"

#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {
namespace {

void combine_nothing(Warp& /*warp*/, Exchange& /*exchange*/, Mask /*lanes*/) {}

}  // namespace

void Exchange::arrive(Warp& warp, Combine combine, const uint32_t* masks, uint64_t place) {
  const Mask active = warp.active;
  const Mask mask = masks[warp.first_lane()];
  Mask differences = 0;
  for_each_lane(active, [&](int lane) {
    pcs[lane] = warp.pc;
    differences |= masks[lane] ^ mask;
  });
  if (differences == 0 && (mask & warp.wave().live()) == active)
    return combine(warp, *this, active);

  for_each_lane(active, [&](int lane) {
    const Mask own = Mask{1} << lane;
    if ((masks[lane] & own) == 0 && !warp.machine.findings.has(Kind::wave_mask))
      warp.report(Kind::wave_mask, LaneCheck::left_out(warp.machine, masks[lane], lane), lane);
    calls_[lane] = {combine, place, (masks[lane] & own) == 0 ? own : masks[lane]};
  });
  warp.paths.park(&Wave::in_wave_call);
  release_complete(warp);
}

void Exchange::converge(Warp& warp) {
  if (warp.active == warp.wave().live()) return;
  std::array<uint32_t, kLanes> masks{};
  masks.fill(kWholeWarp);
  arrive(warp, combine_nothing, masks.data(), warp.paths.place());
}

Mask Exchange::making_same_call(Mask waiting, int lane) const {
  Mask same = 0;
  for_each_lane(waiting, [&](int other) {
    if (calls_[other] == calls_[lane]) same |= Mask{1} << other;
  });
  return same;
}

void Exchange::release(Warp& warp, Mask lanes) {
  calls_[std::countr_zero(lanes)].combine(warp, *this, lanes);
  warp.wave().in_wave_call &= ~uint64_t{lanes};
  warp.wave().runnable |= lanes;
}

void Exchange::release_complete(Warp& warp) {
  for (Mask rest = warp.wave().in_wave_call; rest != 0;) {
    const int lane = std::countr_zero(rest);
    const Mask same = making_same_call(rest, lane);
    if ((calls_[lane].mask & warp.wave().live()) == same) release(warp, same);
    rest &= ~same;
  }
}

void Exchange::release_stuck(Warp& warp) {
  const Wave& wave = warp.wave();
  const int lane = std::countr_zero(wave.in_wave_call);
  const Mask same = making_same_call(wave.in_wave_call, lane);
  const int absent = std::countr_zero(calls_[lane].mask & wave.live() & ~same);
  warp.pc = pcs[lane];
  if (calls_[lane].combine == combine_nothing) {
    warp.fail(Kind::wave_mask,
              "the whole warp must reach this instruction, but lane " + std::to_string(absent) +
                  " does not",
              lane);
  }
  warp.report(Kind::wave_mask, LaneCheck::named_in_vain(wave, calls_[lane].mask, absent), lane);
  release(warp, same);
}

}  // namespace kcts::emu::ptx
