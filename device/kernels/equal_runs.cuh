// Sorts picks so that those of the same table row lie side by side, in a run. The runs are in no
// order, so a hash table and three passes of atomics can stand in for a radix sort.
#pragma once

#include "device/interface/equal_runs.hpp"
#include "device/kernels/row_members.cuh"

namespace kcts::kernels::equal_runs {

/// Sorted positions.
struct Run {
  int64_t first;
  int64_t end;
};

KCTS_KERNEL void runs_clear_kernel(const Runs runs) {
  if (first_thread() == 0) *runs.allotted = 0;
  for (int64_t i = first_thread(); i < 2 * runs.picks; i += all_threads()) {
    runs.slots[i].tag = runs.slots[i].size = 0;
  }
}
KCTS_EXPORT(runs_clear_kernel);

static __device__ inline void count_pick(const Runs& runs, int64_t pick, int64_t key) {
  const Counter tag = key + 1;
  const Counter slots = 2 * runs.picks;
  Counter slot = (tag * 0x9E3779B97F4A7C15ULL >> 24) % slots;
  for (;; slot = (slot + 1) % slots) {
    const Counter owner = atomicCAS(&runs.slots[slot].tag, Counter{0}, tag);
    if (owner == 0 || owner == tag) break;
  }
  runs.slot_of[pick] = static_cast<int64_t>(slot);
  runs.place_in_run[pick] = static_cast<int64_t>(atomicAdd(&runs.slots[slot].size, Counter{1}));
}

KCTS_KERNEL void runs_allot_kernel(const Runs runs) {
  for (int64_t pick = first_thread(); pick < runs.picks; pick += all_threads()) {
    if (runs.place_in_run[pick] != 0) continue;
    Slot& slot = runs.slots[runs.slot_of[pick]];
    slot.first = static_cast<int64_t>(atomicAdd(runs.allotted, slot.size));
  }
}
KCTS_EXPORT(runs_allot_kernel);

static __device__ __forceinline__ Run run_of(const Runs& runs, int64_t pick) {
  const Slot& slot = runs.slots[runs.slot_of[pick]];
  return {slot.first, slot.first + static_cast<int64_t>(slot.size)};
}

KCTS_KERNEL void runs_place_kernel(const Runs runs) {
  for (int64_t pick = first_thread(); pick < runs.picks; pick += all_threads()) {
    runs.order[run_of(runs, pick).first + runs.place_in_run[pick]] = pick;
  }
}
KCTS_EXPORT(runs_place_kernel);

/// The sum in f32 of one column of every `step`th pick in `part` of a run.
static __device__ __forceinline__ float sum_of_picks(const Runs& runs, const Member& member,
                                                     Run part, int step, int64_t col) {
  float sum = 0;
  for (int64_t at = part.first; at < part.end; at += step) {
    sum += load(member.picked, runs.order[at] - member.first_pick, col);
  }
  return sum;
}

}  // namespace kcts::kernels::equal_runs
