#include "emulator/waves/barriers.hpp"

#include <fmt/core.h>

#include <utility>

namespace kcts::emu {
namespace {

std::string place_of(const Machine& machine, const Barriers::Arrival& arrival) {
  return machine.place(arrival.pc, machine.block.index,
                       machine.thread_at(arrival.wave, std::countr_zero(arrival.lanes)));
}

void check_together(Machine& machine, const Barriers::Arrival& a, const Barriers::Arrival& b) {
  if (!a.is_aligned || !b.is_aligned || (a.pc == b.pc && a.place == b.place) ||
      machine.findings.has(Kind::barrier_divergence)) {
    return;
  }
  BarrierCheck::report_divergence(machine, a.pc == b.pc,
                                  place_of(machine, a) + "\nand at " + place_of(machine, b));
}

int threads_in_whole_waves(const Machine& machine) {
  return static_cast<int>(machine.block.waves.size() * machine.arch.wave);
}

}  // namespace

void Barriers::reset() {
  for_each_lane(std::exchange(filling_, 0), [&](int number) { barriers_[number].reset(); });
  lockstep_.reset();
}

void Barriers::arrive(WaveExecutor& executor, const Arrival& arrival) {
  Machine& machine = executor.machine;
  std::unique_ptr<Barrier>& barrier = barriers_[arrival.barrier];
  if (!barrier) barrier = std::make_unique<Barrier>();
  if ((filling_ >> arrival.barrier & 1) == 0) barrier->first = arrival;
  filling_ |= 1U << arrival.barrier;

  const auto count = [&](const Arrival& each) {
    return each.threads == 0 ? threads_in_whole_waves(machine) : each.threads;
  };
  if (count(arrival) != count(barrier->first)) {
    machine.fail(Kind::barrier_divergence,
                 fmt::format("threads expect {} and {} threads at barrier {}",
                             count(barrier->first), count(arrival), arrival.barrier),
                 place_of(machine, barrier->first) + "\nand at " + place_of(machine, arrival));
  }
  if (arrival.threads == 0 && barrier->first.threads == 0)
    check_together(machine, barrier->first, arrival);

  Arrival& partial = barrier->partial[arrival.wave];
  if (partial.lanes == 0) {
    partial = arrival;
  } else {
    check_together(machine, partial, arrival);
    partial.lanes |= arrival.lanes;
  }
  if (arrival.votes != 0) barrier->tally.votes += std::popcount(arrival.votes);
  barrier->tally.voters += std::popcount(arrival.lanes);
  complete_wave(executor, arrival.barrier, arrival.wave);
  open_if_full(executor, arrival.barrier);
}

void Barriers::arrive_in_lockstep(WaveExecutor& executor, int wave, uint64_t enabled,
                                  const void* pc) {
  if (!lockstep_) lockstep_ = LockstepBarrierCheck();
  lockstep_->on_arrival(wave, enabled, pc);
  Wave& state = executor.machine.block.waves[wave];
  state.at_barrier = std::exchange(state.runnable, 0);
  arrive(executor, {0, 0, wave, state.at_barrier, 0, true, false, 0, pc});
}

void Barriers::complete_wave(WaveExecutor& executor, int number, int wave) {
  Barrier& barrier = *barriers_[number];
  Arrival& partial = barrier.partial[wave];
  if (partial.lanes == 0 || (executor.machine.block.waves[wave].live() & ~partial.lanes) != 0)
    return;
  if (partial.threads != 0) barrier.released.learn(executor.release(wave, partial.lanes));
  if (partial.waits) barrier.waiting[wave] = partial.lanes;
  barrier.has_passer |= !partial.waits;
  partial.lanes = 0;
  ++barrier.waves;
}

void Barriers::open_if_full(WaveExecutor& executor, int number) {
  Machine& machine = executor.machine;
  Barrier& barrier = *barriers_[number];
  std::vector<Wave>& waves = machine.block.waves;
  bool all_wait = !barrier.has_passer;
  for (size_t i = 0; i < waves.size() && all_wait; ++i)
    all_wait = barrier.waiting[i] == waves[i].live();
  const int threads = barrier.first.threads;
  const bool is_for_all = threads == 0 || threads == threads_in_whole_waves(machine);
  if (!(is_for_all && all_wait) &&
      barrier.waves * machine.arch.wave < (is_for_all ? threads_in_whole_waves(machine) : threads))
    return;

  const bool is_whole = is_for_all && all_wait;
  if (is_whole) {
    if (lockstep_) {
      lockstep_->on_barrier(machine);
    } else {
      BarrierCheck::check_none_left(machine, [&] { return place_of(machine, barrier.first); });
    }
    executor.observers.tell([&](auto& each) { each.on_barrier(machine); });
  }
  for (int i = 0; i < std::ssize(waves); ++i) {
    const uint64_t lanes = std::exchange(barrier.waiting[i], 0);
    if (lanes == 0) continue;
    if (!is_whole) executor.acquire(i, lanes, barrier.released);
    waves[i].at_barrier &= ~lanes;
    waves[i].runnable |= lanes;
    tallies_[i] = barrier.tally;
  }
  barrier.waves = 0;
  barrier.has_passer = false;
  barrier.tally = {};
  barrier.released = {};
  const auto* next = std::ranges::find_if(barrier.partial, [](auto& each) { return each.lanes; });
  if (next != barrier.partial.end()) {
    barrier.first = *next;
  } else {
    filling_ &= ~(1U << number);
  }
}

void Barriers::note_exit(WaveExecutor& executor, int wave) {
  for_each_lane(filling_, [&](int number) {
    complete_wave(executor, number, wave);
    open_if_full(executor, number);
  });
  const Block& block = executor.machine.block;
  if (lockstep_ && !block.has_lanes(&Wave::runnable) && !block.has_lanes(&Wave::at_barrier))
    lockstep_->on_block_end(executor.machine);
}

void Barriers::fail_stuck(WaveExecutor& executor) const {
  Machine& machine = executor.machine;
  std::string where;
  for_each_lane(filling_, [&](int number) {
    where += (where.empty() ? "" : "\nand at ") + place_of(machine, barriers_[number]->first);
  });
  machine.fail(Kind::barrier_divergence,
               "threads wait for ever at a barrier that too few of them reach", where);
}

}  // namespace kcts::emu
