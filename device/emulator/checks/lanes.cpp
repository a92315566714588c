#include "device/emulator/checks/lanes.hpp"

#include <fmt/core.h>

#include <bit>

namespace kcts::emu {
namespace {

bool has(uint64_t lanes, int lane) { return (lanes >> lane & 1) != 0; }

void check_lane(Execution& run, const WaveStep& step, int lane) {
  const Wave& wave = run.waves[step.wave];
  const int thread = run.thread_at(step.wave, lane);
  const WaveCall& call = run.wave_calls[thread];
  const auto report = [&](Kind kind, const auto& message) {
    if (!run.has(kind)) run.report(kind, message(), run.place(call.site, thread));
  };
  if (call.has_mask && !has(call.mask, lane)) {
    return report(Kind::wave_mask, [&] {
      return fmt::format("lane {} of a wave of {} takes part, but the mask {:#x} leaves it out",
                         lane, run.arch.wave, call.mask);
    });
  }
  if (const uint64_t absent = call.mask & wave.live() & ~step.lanes; call.has_mask && absent != 0) {
    return report(Kind::wave_mask, [&] {
      return fmt::format(
          "the mask {:#x} names lane {}, which does not make this call with that mask", call.mask,
          std::countr_zero(absent));
    });
  }
  if (call.width < 1 || call.width > run.arch.wave || (call.width & (call.width - 1)) != 0) {
    return report(Kind::wave_source, [&] {
      return fmt::format("a shuffle's width is {}, but must be a power of two up to the wave's {}",
                         call.width, run.arch.wave);
    });
  }
  const int source = source_lane(call, lane);
  if (has(step.lanes, source)) return;
  // In a tree reduction over a block narrower than the wave, the upper lanes read past the block's
  // end and nobody uses what they get. They are given poison, which shows if somebody does.
  if (call.op == WaveOp::down && !has(wave.present, source) && lane % call.width >= call.operand)
    return;
  report(Kind::wave_source, [&] {
    const char* why = !has(wave.present, source)  ? "is beyond the block's last thread"
                      : !has(wave.live(), source) ? "has exited"
                                                  : "takes no part";
    return fmt::format("lane {} reads lane {}, which {}", lane, source, why);
  });
}

}  // namespace

void LaneCheck::on_wave_step(Execution& run, const WaveStep& step) {
  for_each_lane(step.lanes, [&](int lane) { check_lane(run, step, lane); });
}

}  // namespace kcts::emu
