// What the stand-in headers and the rewriter make kernels call. kcts/emu/ declares these.
#include <cmath>
#include <cstring>
#include <kcts/emu/conversions.hpp>

#include "emulator/source/executor.hpp"
#include "emulator/source/mutations.hpp"

namespace kcts::emu {

#pragma GCC visibility push(default)

int barrier(Site site, bool vote) {
  Executor& executor = running_executor("a barrier");
  if (reaches_mutant(executor.machine, MutationKind::barrier, KCTS_CALLER)) return vote ? 1 : 0;
  return executor.barrier(site, vote, KCTS_CALLER);
}

uint64_t wave_call(const WaveCall& call) {
  Executor& executor = running_executor("a shuffle or ballot");
  if (call.op == WaveOp::sync &&
      reaches_mutant(executor.machine, MutationKind::barrier, KCTS_CALLER))
    return 0;
  return executor.wave_call(call, KCTS_CALLER);
}

void enter_kernel(const char* name, int64_t most_threads, int64_t /*least_blocks*/,
                  int64_t /*most_cluster_blocks*/) {
  running_executor("a kernel").enter_kernel(name, most_threads, KCTS_CALLER);
}

// The compiler may or may not have inlined the function, so it takes both addresses to tell calls
// apart.
void enter_level(uint32_t function, unsigned traits, const void* caller) noexcept {
  const uint64_t site =
      reinterpret_cast<uintptr_t>(caller) << 32 ^ reinterpret_cast<uintptr_t>(KCTS_CALLER);
  if (running.thread != nullptr) running.thread->path.enter(function, traits, site);
}

void leave_level() noexcept {
  if (running.thread != nullptr) running.thread->path.leave();
}

void end_iteration() noexcept {
  if (running.thread != nullptr) running.thread->path.repeat();
}

void enter_statement(uint32_t statement, unsigned traits) noexcept {
  if (running.thread != nullptr) running.thread->path.reach(statement, traits);
}

void count_waiting_loops(int change) noexcept {
  if (running.thread != nullptr) running.thread->waiting_loops += change;
}

void ignore_result() noexcept {
  if (running.executor != nullptr) running.executor->ignore_result();
}

void fence(Scope scope) {
  Executor& executor = running_executor("a fence");
  if (!reaches_mutant(executor.machine, MutationKind::barrier, KCTS_CALLER))
    executor.fence({Order::acquire_release, scope});
}

// CUDA's atomics are relaxed, but its guide's own hand-over has no fence on the reader's side. So
// one whose result may steer the thread is taken to acquire.
uint64_t atomic_begin(void* address, size_t bytes, AccessKind kind, bool steers, Scope scope) {
  Executor& executor = running_executor("an atomic");
  auto* byte = static_cast<std::byte*>(address);
  if (reinterpret_cast<uintptr_t>(address) % bytes != 0) {
    BoundsCheck::fail_misaligned(executor.machine, byte, bytes, KCTS_CALLER);
  }
  if (reaches_mutant(executor.machine, MutationKind::atomic, KCTS_CALLER)) {
    for (const AccessKind half : {AccessKind::read, AccessKind::write})
      executor.access(byte, bytes, half, {}, KCTS_CALLER);
  } else if (steers) {
    executor.synchronising_access(byte, bytes, kind, {Order::acquire, scope}, KCTS_CALLER);
    executor.steer_by_result(address);
  } else {
    executor.access(byte, bytes, kind, {Order::relaxed, scope}, KCTS_CALLER);
    executor.ignore_result();
  }
  uint64_t value = 0;
  std::memcpy(&value, address, bytes);
  return value;
}

uint64_t atomic_end(Atomic atomic, uint64_t old, uint64_t next) {
  Machine& machine = running.executor->machine;
  if (machine.defect != nullptr) machine.defect->on_atomic(machine, atomic, old, next);
  std::memcpy(atomic.address, &next, atomic.bytes);
  return old;
}

float atomic_sum(const float* address, float old, float value) {
  const auto is_subnormal = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; };
  if (!(is_subnormal(old) || is_subnormal(value) || is_subnormal(old + value)) ||
      !running.executor->machine.arch.atomics_flush_subnormals ||
      Region::at(address)->space == Region::Space::shared) {
    return old + value;
  }
  const auto flushed = [&](float x) { return is_subnormal(x) ? std::copysign(0.0F, x) : x; };
  return flushed(flushed(old) + flushed(value));
}

uint32_t narrow_with_defect(float value, minifloat::Spec spec, minifloat::Clamp clamp) noexcept {
  uint32_t code = narrow(value, spec, clamp);
  if (Executor* executor = running.executor)
    executor->machine.defect->on_narrow(executor->machine, value, spec, clamp, code);
  return code;
}

float widen_with_defect(uint32_t code, minifloat::Spec spec) noexcept {
  float value = widen(code, spec);
  if (Executor* executor = running.executor)
    executor->machine.defect->on_widen(executor->machine, code, spec, value);
  return value;
}

void* allocate_bytes(size_t bytes) {
  if (Executor* executor = running.executor)
    executor->machine.not_modelled("malloc in a kernel", executor->machine.place(KCTS_CALLER));
  return std::malloc(bytes);
}

void not_modelled(const char* what, Site site) {
  Machine& machine = running_executor(what).machine;
  machine.not_modelled(what, machine.place(site, machine.thread));
  machine.abandon_block();
}

void trap(const char* what, Site site) {
  Machine& machine = running_executor(what).machine;
  machine.fail(Kind::error, std::string("the kernel stopped at ") + what,
               machine.place(site, machine.thread));
  machine.abandon_block();
}

#pragma GCC visibility pop

}  // namespace kcts::emu
