#include "emulator/source/executor.hpp"

#include <unwind.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "emulator/source/source_lines.hpp"

namespace kcts::emu {
namespace {

constexpr int kStepsPerYield = 1 << 14;
/// A thread that reads the same value so many times in a loop is waiting.
constexpr int kPollsInAWait = 4;
/// What such a wait costs, in steps.
constexpr uint64_t kWaitSteps = 256;
/// Where no loop is known to wait, a block lets others run after so many steps of no progress.
constexpr uint64_t kLongIdleness = uint64_t{1} << 20;

}  // namespace

void abort_outside_kernel(const char* what) {
  std::fprintf(stderr, "kcts: %s was used outside a kernel\n", what);
  std::abort();
}

void Executor::begin_turn() {
  fuel_ = kStepsPerYield;
  storing_thread_ = kNobody;
  has_postponed_ = has_idled_ = false;
  round_ = {};
}

Executor::Round Executor::end_round() {
  if (storing_thread_ != kNobody) finish_store();
  return std::exchange(round_, {});
}

void Executor::end_turn() { machine.steps += kStepsPerYield - fuel_; }

std::string Executor::line_of(const void* pc) const { return source_line(pc); }

bool Executor::can_rank(int thread, int other) const {
  return fibers.threads[thread].path.rank_against(fibers.threads[other].path) !=
         Path::Rank::unknown;
}

void Executor::enter_kernel(const char* name, int64_t most_threads, const void* pc) {
  Fibers::note_kernel_entered();
  machine.findings.enter_kernel(name, machine.launch.name);
  const void* kernel = _Unwind_FindEnclosingFunction(const_cast<void*>(pc));
  observers.tell([&](auto& each) { each.on_kernel(machine, kernel, most_threads, 0); });
}

void Executor::wait(uint64_t Wave::* state) {
  const int wave_bits = machine.arch.wave == 64 ? 6 : 5;
  const uint64_t lane = uint64_t{1} << (machine.thread & (machine.arch.wave - 1));
  machine.block.waves[machine.thread >> wave_bits].*state |= lane;
  fibers.wait();
}

inline Meeting& Executor::arrive(int site, const void* pc) {
  step(pc);
  const uint64_t place = running.thread->path.meet(site);
  Meeting& meeting = machine.block.meetings[machine.thread];
  meeting.place = site < 0 ? Meeting::kUnknownPlace : place;
  return meeting;
}

int Executor::barrier(Site site, bool vote, const void* pc) {
  arrive(site.order, pc).call.site = site;
  machine.block.votes += vote ? 1 : 0;
  wait(&Wave::at_barrier);
  return machine.block.last_votes;
}

uint64_t Executor::wave_call(const WaveCall& call, const void* pc) {
  WaveCall& made = arrive(call.site.order, pc).call;
  // Field by field: wider loads would stall on the narrow stores that the caller has just made.
  const volatile WaveCall& given = call;
  made = {given.op,
          given.has_mask,
          given.mask,
          given.value,
          given.operand,
          given.width,
          {given.site.file, given.site.line, given.site.order}};
  if (!machine.is_amd) {
    made.operand &= 31;  // PTX reads five bits of it
    if (call.op == WaveOp::sync && !call.has_mask) {
      made.has_mask = true;
      made.mask = ~uint64_t{0};
    }
  } else if (call.operand < 0 && call.op != WaveOp::index) {
    machine.not_modelled("a shuffle by a negative distance",
                         machine.place(call.site, machine.thread));
  }
  wait(&Wave::in_wave_call);
  return running.thread->result;
}

// A block lets others run before its first hand-over. Or else each would end before the next began,
// and a counter that all use would order what it does not on a GPU.
void Executor::fence(Semantics semantics) {
  if (semantics.scope != Scope::block && machine.block.pauses_at_fence) {
    round_.reached_first_fence = true;
    wait(&Wave::runnable);
  }
  observers.tell([&](auto& each) { each.on_fence(machine, semantics); });
}

void Executor::synchronising_access(std::byte* address, size_t bytes, AccessKind kind,
                                    Semantics semantics, const void* pc) {
  // Others run before the access, so that it sees the very writes that it is ordered after.
  if (const Thread& thread = *running.thread;
      thread.polled == address && thread.repeats >= kPollsInAWait &&
      thread.repeats % kPollsInAWait == 0 && thread.waiting_loops > 0) {
    wait_for_blocks(address);
    yield(pc, kWaitSteps);
  } else if (machine.is_amd && semantics.order == Order::volatile_access) {
    yield(pc, 0);  // near enough to lockstep that no lane gets far on a wrong value
  } else if (kind != AccessKind::write && has_idled_) {
    has_idled_ = false;
    wait_for_blocks(address);
  }
  access(address, bytes, kind, semantics, pc);
  if (kind != AccessKind::write) note_poll(address, bytes);
}

void Executor::note_poll(const std::byte* address, size_t bytes) {
  uint64_t value = 0;
  std::memcpy(&value, address, std::min(bytes, sizeof value));
  Thread& thread = *running.thread;
  if (thread.waiting_loops > 0) machine.block.pauses_at_fence = false;  // it may be taking a lock
  if (thread.polled == address && thread.polled_value == value) {
    ++thread.repeats;
    return;
  }
  if (thread.polled == address && thread.repeats >= kPollsInAWait)
    observers.tell([&](auto& each) { each.on_wait_over(machine); });
  thread.polled = address;
  thread.polled_value = value;
  thread.repeats = 0;
}

bool Executor::is_long_idle() const {
  return observers.progress().idle_steps(machine) > kLongIdleness;
}

void Executor::wait_for_blocks(const std::byte* address) {
  if (running.thread->waiting_loops > 0) observers.tell([&](auto& each) { each.on_wait(machine); });
  const Region* region = Region::at(address);
  if (region == nullptr || region->space == Region::Space::shared) return;
  round_.waited_for_blocks = true;
  // In a sample, the block that it waits for may never run.
  if (observers.sampler().is_incomplete() && is_long_idle())
    observers.sampler().give_up_block(machine);
}

void Executor::await_store() {
  if (storing_thread_ == kNobody) saved_fuel_ = std::exchange(fuel_, 1);
  storing_thread_ = machine.thread;
}

void Executor::out_of_fuel(const void* pc, bool is_read) {
  // GCC announces a copy's store and then its read, and only then makes both.
  has_postponed_ = is_read && !has_postponed_;
  fuel_ = 1;
  if (has_postponed_) return;
  if (storing_thread_ != kNobody) {
    finish_store();
    if (--fuel_ > 0) return;
  }
  fuel_ = kStepsPerYield;
  has_idled_ = is_long_idle();
  yield(pc, kStepsPerYield);
}

void Executor::finish_store() {
  observers.tell([&](auto& each) { each.on_stored(machine, storing_thread_); });
  storing_thread_ = kNobody;
  fuel_ = saved_fuel_;
  has_postponed_ = false;
}

// Lets other threads run, so that one which spins on another's flag does not starve it.
void Executor::yield(const void* pc, uint64_t steps) {
  machine.steps += steps;
  observers.tell([&](auto& each) { each.on_yield(machine, pc); });
  wait(&Wave::runnable);
}

}  // namespace kcts::emu
