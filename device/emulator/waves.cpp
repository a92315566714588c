#include "device/emulator/waves.hpp"

#include <bit>
#include <tuple>

namespace kcts::emu {
namespace {

/// The waiting lanes that made the same call as `leader`.
uint64_t partners(const WaveCall* calls, const Wave& wave, int leader) {
  const WaveCall& lead = calls[leader];
  uint64_t lanes = 0;
  for_each_lane(wave.in_wave_call, [&](int lane) {
    const WaveCall& call = calls[lane];
    const bool together = lead.has_mask ? ((call.mask ^ lead.mask) & wave.present) == 0
                                        : call.site.order == lead.site.order;
    if (together && call.op == lead.op && call.has_mask == lead.has_mask)
      lanes |= uint64_t{1} << lane;
  });
  return lanes;
}

bool reads_other_live_lanes(const WaveCall* calls, const Wave& wave, uint64_t lanes) {
  uint64_t sources = 0;
  for_each_lane(lanes,
                [&](int lane) { sources |= uint64_t{1} << (source_lane(calls[lane], lane) & 63); });
  return (sources & wave.live() & ~lanes) != 0;
}

}  // namespace

std::optional<WaveStep> next_wave_step(const Execution& run, int wave_number) {
  const Wave& wave = run.waves[wave_number];
  const WaveCall* calls = &run.wave_calls[run.thread_at(wave_number, 0)];
  uint64_t best = 0;
  std::tuple<bool, bool, int> best_rank;
  for (uint64_t rest = wave.in_wave_call; rest != 0;) {
    const int leader = std::countr_zero(rest);
    const WaveCall& call = calls[leader];
    const uint64_t lanes = partners(calls, wave, leader);
    rest &= ~lanes;
    const uint64_t needed = call.has_mask ? call.mask & wave.live() : wave.live();
    if ((needed & ~lanes) == 0) return WaveStep{wave_number, lanes};
    // Hardware finishes a branch before it goes on, so lanes that need no others come first, and
    // then those that are earlier in the source.
    const std::tuple rank(call.has_mask, reads_other_live_lanes(calls, wave, lanes),
                          call.site.order);
    if (best == 0 || rank < best_rank) std::tie(best, best_rank) = std::pair(lanes, rank);
  }
  if (best == 0 || wave.runnable != 0) return std::nullopt;
  return WaveStep{wave_number, best};
}

void exchange(const Execution& run, const WaveStep& step, std::span<uint64_t> results) {
  const int first = run.thread_at(step.wave, 0);
  const WaveCall* calls = &run.wave_calls[first];
  const WaveOp op = calls[std::countr_zero(step.lanes)].op;
  uint64_t votes = step.lanes;
  if (op == WaveOp::ballot) {
    for_each_lane(step.lanes, [&](int lane) { votes &= ~((calls[lane].value ^ 1) << lane); });
  }
  for_each_lane(step.lanes, [&](int lane) {
    const int source = source_lane(calls[lane], lane) & 63;
    // A lane that takes no part gives poison: NaN, or -1.
    const uint64_t moved = (step.lanes >> source & 1) != 0 ? calls[source].value : ~uint64_t{0};
    results[first + lane] = op == WaveOp::ballot || op == WaveOp::active_mask ? votes : moved;
  });
}

}  // namespace kcts::emu
