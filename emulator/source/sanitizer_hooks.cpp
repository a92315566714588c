// Kernels are compiled with sanitizers, which put a call before each load and store. These hooks
// answer in place of the sanitizers' own libraries.
#include <cstring>

#include "emulator/source/executor.hpp"

namespace kcts::emu {
namespace {

// Apart from the hooks, so that their quick return for private memory saves no registers.
template <AccessKind kKind, size_t kBytes>
[[gnu::noinline]] void checked_access(const void* address, size_t bytes, const void* pc) {
  running.executor->access(static_cast<std::byte*>(const_cast<void*>(address)),
                           kBytes == 0 ? bytes : kBytes, kKind, {}, pc);
}

template <AccessKind kKind, size_t kBytes = 0>
[[gnu::always_inline]] inline void hook(const void* address, size_t bytes, const void* pc) {
  if (!is_private(address) && bytes > 0) checked_access<kKind, kBytes>(address, bytes, pc);
}

/// A volatile read in a loop that waits is how CUDA spells an atomic load.
void volatile_access(void* address, size_t bytes, AccessKind kind, const void* pc) {
  Executor& executor = *running.executor;
  const bool polls = kind == AccessKind::read && running.thread->waiting_loops > 0;
  executor.synchronising_access(static_cast<std::byte*>(address), bytes, kind,
                                {polls ? Order::acquire : Order::volatile_access}, pc);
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

#pragma GCC visibility push(default)

// The rewriter sends memcpy, memmove and memset here.
void* copy_bytes(void* to, const void* from, size_t bytes) {
  return checked_copy(to, from, bytes, KCTS_CALLER);
}
void* set_bytes(void* to, int value, size_t bytes) {
  return checked_set(to, value, bytes, KCTS_CALLER);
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
  if (running.executor == nullptr) return;
  BoundsCheck::fail_misaligned(running.executor->machine, address,
                               size_t{1} << data->alignment_log2, KCTS_CALLER);
}

// C++ leaves these two undefined, and the host's result is not a GPU's.
void __ubsan_handle_float_cast_overflow(void* /*data*/, void* /*value*/) {
  if (Executor* executor = running.executor) {
    executor->machine.not_modelled("a cast to an integer type that cannot hold the value",
                                   executor->machine.place(KCTS_CALLER));
  }
}

// AMD's shifts take the low bits of the count, as the host's do. NVIDIA's do not.
void __ubsan_handle_shift_out_of_bounds(void* /*data*/, void* /*value*/, void* /*count*/) {
  if (Executor* executor = running.executor; executor != nullptr && !executor->machine.is_amd)
    executor->machine.not_modelled("a shift by the type's width or more",
                                   executor->machine.place(KCTS_CALLER));
}

void __ubsan_handle_alignment_assumption(void* /*data*/, std::byte* address, size_t alignment,
                                         size_t /*offset*/) {
  if (running.executor != nullptr)
    BoundsCheck::fail_misaligned(running.executor->machine, address, alignment, KCTS_CALLER);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#pragma GCC visibility pop

}  // namespace kcts::emu
