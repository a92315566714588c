#include "emulator/checks/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace kcts::emu {
namespace {

bool has(uint64_t lanes, int lane) { return lane < 64 && (lanes >> lane & 1) != 0; }

const char* why_absent(const Wave& wave, int lane, const char* otherwise) {
  if (!has(wave.present, lane)) return "is beyond the block's last thread";
  return has(wave.live(), lane) ? otherwise : "has exited";
}

/// The lanes that the mask of `lane` names, and that do not make its call with that mask. NVIDIA
/// ignores those that have exited or never were. HIP asserts that there are none at all.
uint64_t named_in_vain(const Machine& machine, const WaveStep& step, int lane) {
  const Meeting* meetings = &machine.block.meetings[machine.thread_at(step.wave, 0)];
  if (!machine.is_amd)
    return meetings[lane].call.mask & machine.block.waves[step.wave].live() & ~step.lanes;
  const uint64_t whole = ~uint64_t{0} >> (64 - machine.arch.wave);
  const uint64_t mask = meetings[lane].call.mask & whole;
  uint64_t absent = mask & ~step.lanes;
  // The first lane of a mask compares it with all the others', and they with the first's.
  for_each_lane(std::countr_zero(mask) == lane ? mask : mask & -mask, [&](int other) {
    if (has(step.lanes, other) && (meetings[other].call.mask & whole) != mask)
      absent |= uint64_t{1} << other;
  });
  return absent;
}

void check_lane(Machine& machine, const WaveStep& step, int lane) {
  const Wave& wave = machine.block.waves[step.wave];
  const int thread = machine.thread_at(step.wave, lane);
  const WaveCall& call = machine.block.meetings[thread].call;
  const auto report = [&](Kind kind, const auto& message) {
    if (!machine.findings.has(kind))
      machine.findings.add(kind, message(), machine.place(call.site, thread));
  };
  if (call.has_mask && !has(call.mask, lane)) {
    return report(Kind::wave_mask, [&] { return LaneCheck::left_out(machine, call.mask, lane); });
  }
  if (const uint64_t absent = call.has_mask ? named_in_vain(machine, step, lane) : 0; absent != 0) {
    return report(Kind::wave_mask, [&] {
      return LaneCheck::named_in_vain(wave, call.mask, std::countr_zero(absent));
    });
  }
  if (call.width < 1 || call.width > machine.arch.wave || (call.width & (call.width - 1)) != 0) {
    return report(Kind::wave_source, [&] {
      return fmt::format("a shuffle's width is {}, but must be a power of two up to the wave's {}",
                         call.width, machine.arch.wave);
    });
  }
  const int source = source_lane(call, lane);
  if (has(call.has_mask ? step.lanes & call.mask : step.lanes, source)) return;
  // In a tree reduction over a block narrower than the wave, the upper lanes read past the block's
  // end and nobody uses what they get.
  if (call.op == WaveOp::down && !has(wave.present, source) && lane % call.width >= call.operand)
    return;
  report(Kind::wave_source, [&] { return LaneCheck::absent_source(wave, lane, source); });
}

/// The common case, in which nothing can be wrong.
bool is_whole_and_plain(const Machine& machine, const WaveStep& step) {
  const uint64_t whole = ~uint64_t{0} >> (64 - machine.arch.wave);
  const std::span meetings(&machine.block.meetings[machine.thread_at(step.wave, 0)],
                           machine.arch.wave);
  return step.lanes == whole && std::ranges::all_of(meetings, [&](const Meeting& meeting) {
           return meeting.call.width == machine.arch.wave &&
                  (!meeting.call.has_mask || (meeting.call.mask & whole) == whole);
         });
}

}  // namespace

std::string LaneCheck::left_out(const Machine& machine, uint64_t mask, int lane) {
  return fmt::format("lane {} of a wave of {} takes part, but the mask {:#x} leaves it out", lane,
                     machine.arch.wave, mask);
}

std::string LaneCheck::named_in_vain(const Wave& wave, uint64_t mask, int lane) {
  return fmt::format("the mask {:#x} names lane {}, which {}", mask, lane,
                     why_absent(wave, lane, "does not make this call with that mask"));
}

std::string LaneCheck::absent_source(const Wave& wave, int lane, int source) {
  return fmt::format("lane {} reads lane {}, which {}", lane, source,
                     why_absent(wave, source, "takes no part"));
}

void LaneCheck::on_wave_step(Machine& machine, const WaveStep& step) {
  if (!is_whole_and_plain(machine, step))
    for_each_lane(step.lanes, [&](int lane) { check_lane(machine, step, lane); });
}

}  // namespace kcts::emu
