#include "emulator/waves/polls.hpp"

#include <utility>

#include "emulator/waves/executor.hpp"

namespace kcts::emu {
namespace {

/// Lanes that read the same values so many times are waiting.
constexpr int kPollsInAWait = 2;

}  // namespace

void Polls::refuel(WaveExecutor& executor, int thread, const void* pc) {
  fuel_ = kIterationsPerYield;
  executor.machine.thread = thread;
  if (!std::exchange(is_waiting_, false)) executor.note_work();
  executor.note_yield(pc);
}

void Polls::rest(WaveExecutor& executor, const Poll& poll, int thread, const void* pc) {
  has_waited_ = true;
  is_waiting_ |= poll.is_certain;
  executor.machine.thread = thread;
  executor.note_wait(poll.is_for_blocks, poll.is_certain, pc);
}

void Polls::note_progress(WaveExecutor& executor) {
  if (std::exchange(has_waited_, false)) executor.note_wait_over();
}

bool Polls::note(WaveExecutor& executor, Poll poll, int thread, const void* pc) {
  // It may be taking a lock, which it must not hold through a pause.
  if (poll.is_certain) executor.machine.block.pauses_at_fence = false;
  Polled& last = polled_[reinterpret_cast<uintptr_t>(pc) / sizeof(uint32_t) % polled_.size()];
  if (last.pc == pc && last.seen == poll.seen) {
    if (++last.repeats % kPollsInAWait != 0) return false;
  } else {
    if (last.pc == pc && last.repeats >= kPollsInAWait) note_progress(executor);
    last = {pc, poll.seen, 0};
    // What it reads may keep changing, or several reads may share an entry here.
    if (fuel_ != 1 || !executor.is_long_idle()) return false;
    poll.is_certain = false;
  }
  rest(executor, poll, thread, pc);
  return true;
}

}  // namespace kcts::emu
