#include "emulator/waves/executor.hpp"

namespace kcts::emu {
namespace {

/// What a look at a flag costs, in steps.
constexpr uint64_t kWaitSteps = 256;
constexpr uint64_t kLongIdleness = uint64_t{1} << 20;
/// Long enough that a loop which waits for the clock soon ends.
constexpr uint64_t kTicksPerRead = 1000;

}  // namespace

WaveExecutor::WaveExecutor(Machine& owner)
    : machine(owner),
      arguments("the kernel's arguments", Region::Space::global, kMostArgumentBytes, 0, 0,
                nullptr) {
  arguments.read_only = true;
}

void WaveExecutor::access(int thread, std::byte* address, size_t bytes, AccessKind kind,
                          Semantics semantics, const void* pc) {
  machine.thread = thread;
  ++machine.steps;
  if (semantics.may_be_widened) [[unlikely]]
    return access_word({address, bytes, kind, semantics, pc, nullptr});
  observers.tell_access(machine, address, bytes, kind, semantics, pc);
}

/// Returns the lanes that it has checked: the lowest, and perhaps the next ones.
uint64_t WaveExecutor::check_some(const LaneAccesses& accesses) {
  const uint64_t checked = accesses.lanes ^ observers.tell_lanes(machine, accesses);
  machine.steps += std::popcount(checked);
  if (checked != 0) return checked;
  const int lane = accesses.lowest();
  access(accesses.first_thread + lane, accesses.places[lane], accesses.bytes, accesses.kind, {},
         accesses.pc);
  return uint64_t{1} << lane;
}

void WaveExecutor::read(LaneAccesses loads) {
  while (loads.lanes != 0) loads.lanes ^= check_some(loads);
}

void WaveExecutor::access_word(const Access& word) {
  Semantics semantics = word.semantics;
  semantics.may_be_widened = word.bytes == WidenedAtomics::kWordBytes &&
                             reinterpret_cast<uintptr_t>(word.address) % word.bytes == 0;
  const std::span<std::byte> inside =
      semantics.may_be_widened && !observers.is_inside(word.address, word.bytes)
          ? WidenedAtomics::part_inside(word.address)
          : std::span(word.address, word.bytes);
  observers.tell_access(machine, inside.data(), inside.size(), word.kind, semantics, word.pc);
  if (!semantics.may_be_widened) return;
  observers.races().widened_atomics().begin(word, inside);
  awaits_store_ |= word.kind != AccessKind::read;
}

void WaveExecutor::finish_store() {
  awaits_store_ = false;
  observers.races().widened_atomics().finish(machine);
  observers.tell([&](auto& each) { each.on_stored(machine, machine.thread); });
}

void WaveExecutor::note_result(const void* address, bool steers) {
  observers.tell([&](auto& each) {
    steers ? each.on_result_steers(machine, address) : each.on_result_ignored(machine);
  });
}

// A block lets others run before its first hand-over. Or else each would end before the next began,
// and a counter that all use would order what it does not on a GPU.
bool WaveExecutor::fence(int thread, Semantics semantics) {
  machine.thread = thread;
  observers.tell([&](auto& each) { each.on_fence(machine, semantics); });
  const bool is_first = semantics.scope != Scope::block && machine.block.pauses_at_fence;
  round.reached_first_fence |= is_first;
  return is_first;
}

Knowledge WaveExecutor::release(int wave, uint64_t lanes) {
  wave_barrier(wave, lanes);
  return observers.races().release(machine, machine.thread_at(wave, std::countr_zero(lanes)));
}

void WaveExecutor::acquire(int wave, uint64_t lanes, const Knowledge& released) {
  observers.races().acquire(machine.thread_at(wave, std::countr_zero(lanes)), released);
  wave_barrier(wave, lanes);
}

void WaveExecutor::note_wait(bool is_for_blocks, bool is_certain, const void* pc) {
  if (is_certain) observers.tell([&](auto& each) { each.on_wait(machine); });
  round.waited = true;
  round.waited_for_blocks |= is_for_blocks;
  // In a sample, the block that it waits for may never run.
  if (is_for_blocks && observers.sampler().is_incomplete() && is_long_idle())
    observers.sampler().give_up_block(machine);
  machine.steps += kWaitSteps;
  note_yield(pc);
}

void WaveExecutor::note_wait_over() {
  fruitless_turns = 0;
  observers.tell([&](auto& each) { each.on_wait_over(machine); });
}

void WaveExecutor::note_work() {
  observers.tell([&](auto& each) { each.on_work(machine); });
}

void WaveExecutor::note_yield(const void* pc) {
  observers.tell([&](auto& each) { each.on_yield(machine, pc); });
}

bool WaveExecutor::is_long_idle() const {
  return observers.progress().idle_steps(machine) > kLongIdleness;
}

uint64_t WaveExecutor::read_clock() { return clock_ += kTicksPerRead; }

}  // namespace kcts::emu
