#include "emulator/source/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "emulator/source/shared_variables.hpp"
#include "emulator/source/watchdog.hpp"
#include "emulator/source/wave_calls.hpp"

namespace kcts::emu {
namespace {

/// About as many as the smallest of the modelled chips can hold.
constexpr size_t kMostResidentBlocks = 64;
/// What a pause costs, in steps.
constexpr uint64_t kPauseSteps = uint64_t{1} << 14;

}  // namespace

bool Scheduler::launch(const Launch& launch) {
  if (running.executor != nullptr) not_modelled("a launch from a kernel", launch.site);
  if (machine_.stopped) return false;
  machine_.begin_launch(launch, executor_);
  executor_.observers.tell_launch(machine_);
  if (!machine_.stopped) run_grid();
  tell([&](auto& each) { each.on_launch_end(machine_); });
  machine_.end_launch();
  return !machine_.stopped;
}

void Scheduler::run_grid() {
  Region& dynamic = dynamic_shared_memory();
  dynamic.end = dynamic.first + machine_.launch.shared_bytes;
  executor_.fibers.begin_launch();
  const std::span<std::byte> unchecked = executor_.fibers.private_memory();
  running = {reinterpret_cast<uintptr_t>(unchecked.data()), unchecked.size(), &executor_};
  const Watchdog watchdog(executor_);
  while (!machine_.stopped && choose_block()) run_turn();
  paused_.clear();
  running = {};
}

/// Begins a block if there is room, or else resumes one. False if none is left.
bool Scheduler::choose_block() {
  Sampler& sampler = executor_.observers.sampler();
  const bool has_room = paused_.size() < kMostResidentBlocks;
  machine_.is_starved = !has_room && sampler.has_more_blocks();
  if (const auto index = has_room ? sampler.next_block(machine_) : std::nullopt) {
    machine_.begin_block(*index);
    executor_.fibers.begin_block();
    tell([&](auto& each) { each.on_block(machine_); });
    return true;
  }
  if (paused_.empty()) return false;
  machine_.resume_block(std::move(paused_.front().block).resume());
  executor_.fibers.resume(std::move(paused_.front().threads));
  paused_.pop_front();
  tell([&](auto& each) { each.on_resume(machine_); });
  return true;
}

void Scheduler::pause_block(size_t place_in_queue) {
  tell([&](auto& each) { each.on_pause(machine_); });
  paused_.insert(paused_.begin() + static_cast<ptrdiff_t>(place_in_queue),
                 Paused{executor_.fibers.pause(), PausedBlock(machine_.pause_block())});
  machine_.steps += kPauseSteps;
}

/// Runs the block until it ends, or lets others run.
void Scheduler::run_turn() {
  executor_.begin_turn();
  const TurnEnd end = run_rounds();
  executor_.end_turn();
  if (is_block_dropped()) return;
  switch (end) {
    case TurnEnd::waits_for_blocks:
      return pause_block(paused_.size());
    case TurnEnd::at_first_fence:
      return pause_block(machine_.block.random() % (paused_.size() + 1));
    case TurnEnd::done:
      executor_.fibers.end_block();
      return tell([&](auto& each) { each.on_block_end(machine_); });
  }
}

Scheduler::TurnEnd Scheduler::run_rounds() {
  Block& block = machine_.block;
  for (int waits = 0; !is_block_dropped();) {
    const uint64_t order = block.random();
    for (size_t turn = 0; turn < block.waves.size(); ++turn) {
      const int number = block.wave_in_round(order, turn);
      run_wave(number);
      if (is_block_dropped()) return TurnEnd::done;
      Wave& wave = block.waves[number];
      if (machine_.defect != nullptr && wave.at_barrier != 0 && wave.at_barrier == wave.live() &&
          machine_.defect->lets_through(machine_, number)) {
        wave.runnable = std::exchange(wave.at_barrier, 0);
      }
    }
    const Executor::Round round = executor_.end_round();
    if (!block.has_lanes(&Wave::runnable)) {
      if (!block.has_lanes(&Wave::at_barrier)) break;
      tell([&](auto& each) { each.on_barrier(machine_); });
      block.last_votes = std::exchange(block.votes, 0);
      for (Wave& wave : block.waves) wave.runnable = std::exchange(wave.at_barrier, 0);
    }
    waits += round.waited_for_blocks ? 1 : 0;
    block.pauses_at_fence &= !round.reached_first_fence;
    if (block.lanes_in_matrix_unit != 0 || executor_.observers.sampler().is_incomplete()) continue;
    if (round.reached_first_fence) return TurnEnd::at_first_fence;
    if (waits > 1) return TurnEnd::waits_for_blocks;  // the first may be for one of its own threads
  }
  return TurnEnd::done;
}

/// Runs a wave until its lanes have ended or reached a barrier, or one has yielded.
void Scheduler::run_wave(int number) {
  Fibers& fibers = executor_.fibers;
  Wave& wave = machine_.block.waves[number];
  const auto lanes = static_cast<int>(machine_.arch.wave);
  for (bool has_yielded = false; wave.runnable != 0 && !has_yielded;) {
    const uint64_t order = machine_.block.random();
    std::array<int, 64> queue;  // NOLINT(*-member-init): filled below
    size_t count = 0;
    for (int i = 0; i < lanes; ++i) {
      const int lane = Block::lane_in_round(order, i, lanes);
      queue[count] = number * lanes + lane;
      count += wave.runnable >> lane & 1;
    }
    wave.runnable = 0;
    fibers.run({queue.data(), count});
    if (fibers.is_abandoned()) return;
    has_yielded = wave.runnable != 0;
    // Lanes that go on together, such as two halves of a wave, are all released before any runs.
    uint64_t released = 0;
    while (const auto step = next_wave_step(machine_, fibers.threads, number)) {
      tell([&](auto& each) { each.on_wave_step(machine_, *step); });
      exchange(machine_, fibers.threads, *step);
      wave.in_wave_call &= ~step->lanes;
      wave.runnable |= step->lanes;
      released |= step->lanes;
    }
    if (released == 0 || machine_.stopped) return;
  }
}

}  // namespace kcts::emu
