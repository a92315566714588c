#include "emulator/source/wave_calls.hpp"

#include <bit>

#include "emulator/machine/defect.hpp"

namespace kcts::emu {
namespace {

bool meets_by_mask(const Machine& machine, const Meeting& meeting) {
  return meeting.call.has_mask && (!machine.is_amd || meeting.place == Meeting::kUnknownPlace);
}

/// Those of `waiting` that made the same call as the first of them.
uint64_t partners(const Machine& machine, const Meeting* lanes, uint64_t waiting,
                  uint64_t present) {
  const Meeting& first = lanes[std::countr_zero(waiting)];
  const bool by_mask = meets_by_mask(machine, first);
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
const char* doubt(const Meeting* meetings, const Thread* threads, const Wave& wave, uint64_t lanes,
                  uint64_t waiting) {
  const Meeting& first = meetings[std::countr_zero(lanes)];
  const Path& path = threads[std::countr_zero(lanes)].path;
  if (first.place == Meeting::kUnknownPlace &&
      (first.call.op != WaveOp::sync || lanes != wave.live())) {
    return "which lanes are active after a backward goto, or within an operator, a constructor, "
           "a destructor or a function that is not marked __device__";
  }
  const char* why = nullptr;
  for_each_lane(waiting & ~lanes, [&](int lane) {
    const Path& other = threads[lane].path;
    if (meetings[lane].place == Meeting::kUnknownPlace ||
        path.rank_against(other) != Path::Rank::behind) {
      why = "the order in which lanes that part within one expression meet again";
    } else if (first.call.is_vote() && !first.call.has_mask && path.leaves_loop_before(other)) {
      why = "a vote on the way out of a loop, where the compiler decides which lanes are active";
    }
  });
  return why;
}

}  // namespace

std::optional<WaveStep> next_wave_step(Machine& machine, std::span<const Thread> threads,
                                       int wave_number) {
  const Wave& wave = machine.block.waves[wave_number];
  const int first_thread = machine.thread_at(wave_number, 0);
  const Meeting* meetings = &machine.block.meetings[first_thread];
  const auto path_of = [&](uint64_t lanes) -> const Path& {
    return threads[first_thread + std::countr_zero(lanes)].path;
  };
  uint64_t stuck = 0;
  uint64_t in_lockstep = 0;
  uint64_t last = 0;  // the lanes in lockstep that are furthest behind
  for (uint64_t rest = wave.in_wave_call; rest != 0;) {
    const Meeting& first = meetings[std::countr_zero(rest)];
    const uint64_t lanes = partners(machine, meetings, rest, wave.present);
    rest &= ~lanes;
    if (meets_by_mask(machine, first)) {
      if ((first.call.mask & wave.live() & ~lanes) == 0) return WaveStep{wave_number, lanes};
      if (stuck == 0) stuck = lanes;
      continue;
    }
    in_lockstep |= lanes;
    if (last == 0 || path_of(lanes).rank_against(path_of(last)) == Path::Rank::behind) last = lanes;
  }
  if (wave.in_wave_call == 0 || wave.runnable != 0) return std::nullopt;
  if (last == 0) return WaveStep{wave_number, stuck};
  const char* why = doubt(meetings, &threads[first_thread], wave, last, in_lockstep);
  if (why == nullptr) return WaveStep{wave_number, last};
  const int thread = first_thread + std::countr_zero(last);
  machine.not_modelled(why, machine.place(machine.block.meetings[thread].call.site, thread));
  return std::nullopt;
}

void exchange(Machine& machine, std::span<Thread> threads, const WaveStep& step) {
  const int first_thread = machine.thread_at(step.wave, 0);
  const Meeting* meetings = &machine.block.meetings[first_thread];
  threads = threads.subspan(first_thread);
  const WaveCall& first = meetings[std::countr_zero(step.lanes)].call;
  if (first.is_vote()) {
    uint64_t votes = step.lanes;
    if (first.op == WaveOp::ballot) {
      for_each_lane(step.lanes,
                    [&](int lane) { votes &= ~((meetings[lane].call.value ^ 1) << lane); });
    }
    for_each_lane(step.lanes, [&](int lane) {
      const WaveCall& call = meetings[lane].call;
      threads[lane].result = call.has_mask ? votes & call.mask : votes;
    });
  } else {
    // A lane that takes no part gives 0 on AMD. NVIDIA leaves it undefined: poison, NaN or -1.
    const uint64_t absent = machine.is_amd ? 0 : ~uint64_t{0};
    Defect* const defect = first.op == WaveOp::sync ? nullptr : machine.defect;
    for_each_lane(step.lanes, [&](int lane) {
      int source = source_lane(meetings[lane].call, lane);
      if (defect != nullptr) defect->on_shuffle(machine, meetings[lane].call, lane, source);
      source &= 63;
      threads[lane].result = (step.lanes >> source & 1) != 0 ? meetings[source].call.value : absent;
    });
  }
  if (machine.defect == nullptr) return;
  for_each_lane(step.lanes, [&](int lane) {
    machine.defect->on_wave_result(machine, meetings[lane].call, lane, threads[lane].result);
  });
}

}  // namespace kcts::emu
