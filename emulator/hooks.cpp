// The functions that emulated kernels call. Kernels are compiled with sanitizers, and linked to
// these hooks in place of the sanitizers' own run-time.
#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "emulator/core.hpp"
#include "emulator/machine.hpp"

#define KCTS_CALLER __builtin_return_address(0)

namespace kcts::emu {
namespace {

// Apart from the hooks, so that their quick return for private memory saves no registers.
template <AccessKind kKind, size_t kBytes>
[[gnu::noinline]] void checked_access(const void* address, size_t bytes, const void* pc) {
  hook_state.core->access(static_cast<std::byte*>(const_cast<void*>(address)),
                          kBytes == 0 ? bytes : kBytes, kKind, {}, pc);
}

template <AccessKind kKind, size_t kBytes = 0>
[[gnu::always_inline]] inline void hook(const void* address, size_t bytes, const void* pc) {
  if (!is_private(address) && bytes > 0) checked_access<kKind, kBytes>(address, bytes, pc);
}

/// A volatile read in a loop that waits is how CUDA spells an atomic load.
void volatile_access(void* address, size_t bytes, AccessKind kind, const void* pc) {
  Core& core = *hook_state.core;
  const bool polls = kind == AccessKind::read && running_thread->waiting_loops > 0;
  core.synchronising_access(static_cast<std::byte*>(address), bytes, kind,
                            {polls ? Order::acquire : Order::volatile_access}, pc);
}

Core& running_core(const char* what) {
  if (hook_state.core != nullptr) return *hook_state.core;
  fmt::print(stderr, "kcts: {} was used outside a kernel\n", what);
  std::abort();
}

[[gnu::always_inline]] inline void* checked_copy(void* to, const void* from, size_t bytes,
                                                 const void* pc) {
  hook<AccessKind::read>(from, bytes, pc);
  hook<AccessKind::write>(to, bytes, pc);
  return std::memmove(to, from, bytes);
}

[[gnu::always_inline]] inline void* checked_set(void* to, int value, size_t bytes, const void* pc) {
  hook<AccessKind::write>(to, bytes, pc);
  return std::memset(to, value, bytes);
}

}  // namespace

bool launch(const Launch& launch) { return core().launch(launch); }

int barrier(Site site, bool vote) {
  return running_core("a barrier").barrier(site, vote, KCTS_CALLER);
}

uint64_t wave_call(const WaveCall& call) {
  return running_core("a shuffle or ballot").wave_call(call, KCTS_CALLER);
}

void enter_kernel(const char* name, int64_t most_threads, int64_t /*least_blocks*/,
                  int64_t /*most_cluster_blocks*/) {
  running_core("a kernel").enter_kernel(name, most_threads, KCTS_CALLER);
}

// The compiler may or may not have inlined the function, so it takes both addresses to tell calls
// apart.
void enter_level(uint32_t function, unsigned traits, const void* caller) noexcept {
  const uint64_t site =
      reinterpret_cast<uintptr_t>(caller) << 32 ^ reinterpret_cast<uintptr_t>(KCTS_CALLER);
  if (running_thread != nullptr) running_thread->path.enter(function, traits, site);
}

void leave_level() noexcept {
  if (running_thread != nullptr) running_thread->path.leave();
}

void end_iteration() noexcept {
  if (running_thread != nullptr) running_thread->path.repeat();
}

void enter_statement(uint32_t statement, unsigned traits) noexcept {
  if (running_thread != nullptr) running_thread->path.reach(statement, traits);
}

void count_waiting_loops(int change) noexcept {
  if (running_thread != nullptr) running_thread->waiting_loops += change;
}

void ignore_result() noexcept {
  if (hook_state.core != nullptr) hook_state.core->ignore_result();
}

void fence(Scope scope) { running_core("a fence").fence({Order::acquire_release, scope}); }

// CUDA's atomics are relaxed, but its guide's own hand-over has no fence on the reader's side. So
// one whose result may steer the thread is taken to acquire.
uint64_t atomic_begin(void* address, size_t bytes, AccessKind kind, bool steers, Scope scope) {
  Core& core = running_core("an atomic");
  auto* byte = static_cast<std::byte*>(address);
  if (reinterpret_cast<uintptr_t>(address) % bytes != 0) {
    BoundsCheck::on_misaligned(core.run, byte, bytes, KCTS_CALLER);
  }
  if (steers) {
    core.synchronising_access(byte, bytes, kind, {Order::acquire, scope}, KCTS_CALLER);
    if (core.run.may_sample) core.observer<Sampler>().on_steering_atomic(*Region::at(address));
  } else {
    core.access(byte, bytes, kind, {Order::relaxed, scope}, KCTS_CALLER);
    core.ignore_result();
  }
  uint64_t value = 0;
  std::memcpy(&value, address, bytes);
  return value;
}

void atomic_end(void* address, size_t bytes, uint64_t value) {
  std::memcpy(address, &value, bytes);
}

float atomic_sum(const float* address, float old, float value) {
  const auto is_subnormal = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; };
  if (!(is_subnormal(old) || is_subnormal(value) || is_subnormal(old + value)) ||
      !execution().arch.atomics_flush_subnormals ||
      Region::at(address)->space == Region::Space::shared) {
    return old + value;
  }
  const auto flushed = [&](float x) { return is_subnormal(x) ? std::copysign(0.0F, x) : x; };
  return flushed(flushed(old) + flushed(value));
}

void* copy_bytes(void* to, const void* from, size_t bytes) {
  return checked_copy(to, from, bytes, KCTS_CALLER);
}
void* set_bytes(void* to, int value, size_t bytes) {
  return checked_set(to, value, bytes, KCTS_CALLER);
}

void* allocate_bytes(size_t bytes) {
  if (Core* core = hook_state.core)
    core->run.not_modelled("malloc in a kernel", core->run.place(KCTS_CALLER));
  return std::malloc(bytes);
}

void* allocate_shared(const char* name, size_t bytes) {
  const auto* region =
      new Region(fmt::format("shared {}", name), Region::Space::shared, bytes, 0, bytes, nullptr);
  std::fill(region->first, region->end, kPoison);
  return region->start();
}

void note_padding(const void* variable) {
  Region& region = *Region::at(variable);
  for (const std::byte byte : std::span(region.first, region.end))
    region.padding.push_back(byte == std::byte{0});
}

void* dynamic_shared() { return core().dynamic_shared.start(); }

void not_modelled(const char* what, Site site) {
  Execution& run = running_core(what).run;
  run.not_modelled(what, run.place(site, run.thread));
  abandon_block();
}

void trap(const char* what, Site site) {
  Execution& run = running_core(what).run;
  run.fail(Kind::error, fmt::format("the kernel stopped at {}", what), run.place(site, run.thread));
  abandon_block();
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" {

#define KCTS_HOOK [[gnu::section("kcts_hooks")]] void
#define KCTS_SIZED_HOOKS(prefix, bytes)                                              \
  KCTS_HOOK prefix##read##bytes(void* at) {                                          \
    hook<AccessKind::read, bytes>(at, bytes, KCTS_CALLER);                           \
  }                                                                                  \
  KCTS_HOOK prefix##write##bytes(void* at) {                                         \
    hook<AccessKind::write, bytes>(at, bytes, KCTS_CALLER);                          \
  }                                                                                  \
  KCTS_HOOK prefix##volatile_read##bytes(void* at) {                                 \
    if (!is_private(at)) volatile_access(at, bytes, AccessKind::read, KCTS_CALLER);  \
  }                                                                                  \
  KCTS_HOOK prefix##volatile_write##bytes(void* at) {                                \
    if (!is_private(at)) volatile_access(at, bytes, AccessKind::write, KCTS_CALLER); \
  }
#define KCTS_HOOKS(bytes) \
  KCTS_SIZED_HOOKS(__tsan_, bytes) KCTS_SIZED_HOOKS(__tsan_unaligned_, bytes)
KCTS_HOOKS(1)
KCTS_HOOKS(2)
KCTS_HOOKS(4)
KCTS_HOOKS(8)
KCTS_HOOKS(16)

KCTS_HOOK __tsan_read_range(void* at, size_t bytes) {
  hook<AccessKind::read>(at, bytes, KCTS_CALLER);
}
KCTS_HOOK __tsan_write_range(void* at, size_t bytes) {
  hook<AccessKind::write>(at, bytes, KCTS_CALLER);
}
void* __tsan_memcpy(void* to, const void* from, size_t bytes) {
  return checked_copy(to, from, bytes, KCTS_CALLER);
}
void* __tsan_memmove(void* to, const void* from, size_t bytes) {
  return checked_copy(to, from, bytes, KCTS_CALLER);
}
void* __tsan_memset(void* to, int value, size_t bytes) {
  return checked_set(to, value, bytes, KCTS_CALLER);
}
void __tsan_init() {}
KCTS_HOOK __tsan_func_entry(void* /*caller*/) {}
KCTS_HOOK __tsan_func_exit() {}
void __tsan_vptr_read(void** /*at*/) {}
void __tsan_vptr_update(void** /*at*/, void* /*value*/) {}

struct TypeMismatch {
  const char* file;
  uint32_t line;
  uint32_t column;
  const void* type;
  uint8_t alignment_log2;
};

void __ubsan_handle_type_mismatch_v1(const TypeMismatch* data, std::byte* address) {
  if (hook_state.core == nullptr) return;
  BoundsCheck::on_misaligned(hook_state.core->run, address, size_t{1} << data->alignment_log2,
                             KCTS_CALLER);
}

// C++ leaves these two undefined, and the host's result is not a GPU's.
void __ubsan_handle_float_cast_overflow(void* /*data*/, void* /*value*/) {
  if (Core* core = hook_state.core) {
    core->run.not_modelled("a cast to an integer type that cannot hold the value",
                           core->run.place(KCTS_CALLER));
  }
}

// AMD's shifts take the low bits of the count, as the host's do. NVIDIA's do not.
void __ubsan_handle_shift_out_of_bounds(void* /*data*/, void* /*value*/, void* /*count*/) {
  if (Core* core = hook_state.core; core != nullptr && !core->run.is_amd)
    core->run.not_modelled("a shift by the type's width or more", core->run.place(KCTS_CALLER));
}

void __ubsan_handle_alignment_assumption(void* /*data*/, std::byte* address, size_t alignment,
                                         size_t /*offset*/) {
  if (hook_state.core != nullptr)
    BoundsCheck::on_misaligned(hook_state.core->run, address, alignment, KCTS_CALLER);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace kcts::emu
