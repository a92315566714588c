#include "emulator/waves.hpp"

#include <bit>

namespace kcts::emu {
namespace {

bool meets_by_mask(const Execution& run, const Thread& thread) {
  return thread.call.has_mask && (!run.is_amd || thread.place == Path::kUnknown);
}

/// Those of `waiting` that made the same call as the first of them.
uint64_t partners(const Execution& run, const Thread* lanes, uint64_t waiting, uint64_t present) {
  const Thread& first = lanes[std::countr_zero(waiting)];
  const bool by_mask = meets_by_mask(run, first);
  uint64_t found = 0;
  for_each_lane(waiting, [&](int lane) {
    const WaveCall& call = lanes[lane].call;
    const bool together =
        by_mask ? ((call.mask ^ first.call.mask) & present) == 0
                : lanes[lane].place == first.place && call.site.order == first.call.site.order;
    if (together && call.op == first.call.op && call.has_mask == first.call.has_mask)
      found |= uint64_t{1} << lane;
  });
  return found;
}

/// Why it is not known that `lanes` go on by themselves, and before the other `waiting` ones.
const char* doubt(const Thread* threads, const Wave& wave, uint64_t lanes, uint64_t waiting) {
  const Thread& first = threads[std::countr_zero(lanes)];
  if (first.place == Path::kUnknown && (first.call.op != WaveOp::sync || lanes != wave.live())) {
    return "which lanes are active after a backward goto, or within an operator, a constructor, "
           "a destructor or a function that is not marked __device__";
  }
  const char* why = nullptr;
  for_each_lane(waiting & ~lanes, [&](int lane) {
    const Path& other = threads[lane].path;
    if (threads[lane].place == Path::kUnknown ||
        first.path.rank_against(other) != Path::Rank::behind) {
      why = "the order in which lanes that part within one expression meet again";
    } else if (first.call.is_vote() && !first.call.has_mask &&
               first.path.leaves_loop_before(other)) {
      why = "a vote on the way out of a loop, where the compiler decides which lanes are active";
    }
  });
  return why;
}

}  // namespace

std::optional<WaveStep> next_wave_step(Execution& run, int wave_number) {
  const Wave& wave = run.waves[wave_number];
  const Thread* threads = &run.states[run.thread_at(wave_number, 0)];
  uint64_t stuck = 0;
  uint64_t in_lockstep = 0;
  uint64_t last = 0;  // the lanes in lockstep that are furthest behind
  for (uint64_t rest = wave.in_wave_call; rest != 0;) {
    const Thread& first = threads[std::countr_zero(rest)];
    const uint64_t lanes = partners(run, threads, rest, wave.present);
    rest &= ~lanes;
    if (meets_by_mask(run, first)) {
      if ((first.call.mask & wave.live() & ~lanes) == 0) return WaveStep{wave_number, lanes};
      if (stuck == 0) stuck = lanes;
      continue;
    }
    in_lockstep |= lanes;
    if (last == 0 ||
        first.path.rank_against(threads[std::countr_zero(last)].path) == Path::Rank::behind)
      last = lanes;
  }
  if (wave.in_wave_call == 0 || wave.runnable != 0) return std::nullopt;
  if (last == 0) return WaveStep{wave_number, stuck};
  const char* why = doubt(threads, wave, last, in_lockstep);
  if (why == nullptr) return WaveStep{wave_number, last};
  const int thread = run.thread_at(wave_number, std::countr_zero(last));
  run.not_modelled(why, run.place(run.states[thread].call.site, thread));
  return std::nullopt;
}

void exchange(Execution& run, const WaveStep& step) {
  Thread* threads = &run.states[run.thread_at(step.wave, 0)];
  const WaveCall& first = threads[std::countr_zero(step.lanes)].call;
  if (first.is_vote()) {
    uint64_t votes = step.lanes;
    if (first.op == WaveOp::ballot) {
      for_each_lane(step.lanes,
                    [&](int lane) { votes &= ~((threads[lane].call.value ^ 1) << lane); });
    }
    for_each_lane(step.lanes, [&](int lane) {
      const WaveCall& call = threads[lane].call;
      threads[lane].result = call.has_mask ? votes & call.mask : votes;
    });
    return;
  }
  // A lane that takes no part gives 0 on AMD. NVIDIA leaves it undefined: poison, NaN or -1.
  const uint64_t absent = run.is_amd ? 0 : ~uint64_t{0};
  for_each_lane(step.lanes, [&](int lane) {
    const int source = source_lane(threads[lane].call, lane) & 63;
    threads[lane].result = (step.lanes >> source & 1) != 0 ? threads[source].call.value : absent;
  });
}

}  // namespace kcts::emu
