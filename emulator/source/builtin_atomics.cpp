// std::atomic and the compiler's __atomic built-ins reach these. In a kernel they are checked, with
// their memory order. Host code in an instrumented file, such as std::shared_ptr, is not.
#include <cstdint>

#include "emulator/source/executor.hpp"

namespace {

using namespace kcts::emu;

Semantics semantics_of(int order) {
  switch (order & 0xFF) {
    case __ATOMIC_RELAXED:
      return {Order::relaxed};
    case __ATOMIC_CONSUME:
    case __ATOMIC_ACQUIRE:
      return {Order::acquire};
    case __ATOMIC_RELEASE:
      return {Order::release};
    default:
      return {Order::acquire_release};
  }
}

template <class T>
[[gnu::always_inline]] inline void announce(const T* at, AccessKind kind, int order) {
  if (is_private(at)) return;
  Executor& executor = *running.executor;
  executor.synchronising_access(reinterpret_cast<std::byte*>(const_cast<T*>(at)), sizeof(T), kind,
                                semantics_of(order), KCTS_CALLER);
  if (kind != AccessKind::write) executor.steer_by_result(at);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
// NOLINTBEGIN(readability-non-const-parameter): the built-ins write through these pointers
#define KCTS_UPDATE(bits, name, builtin)                                                \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, \
                                              int order) {                              \
    announce(at, AccessKind::atomic, order);                                            \
    return builtin(at, value, __ATOMIC_SEQ_CST);                                        \
  }
#define KCTS_EXCHANGE(bits, name)                                                                  \
  int __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t* old, uint##bits##_t value,  \
                                   int order, int) {                                               \
    announce(at, AccessKind::compare_and_swap, order);                                             \
    return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define KCTS_ATOMICS(bits)                                                                \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* at, int order) {        \
    announce(at, AccessKind::read, order);                                                \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                         \
  }                                                                                       \
  void __tsan_atomic##bits##_store(uint##bits##_t* at, uint##bits##_t value, int order) { \
    announce(at, AccessKind::write, order);                                               \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                        \
  }                                                                                       \
  uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                              \
      uint##bits##_t* at, uint##bits##_t old, uint##bits##_t value, int order, int) {     \
    announce(at, AccessKind::compare_and_swap, order);                                    \
    return __sync_val_compare_and_swap(at, old, value);                                   \
  }                                                                                       \
  KCTS_UPDATE(bits, exchange, __atomic_exchange_n)                                        \
  KCTS_UPDATE(bits, fetch_add, __atomic_fetch_add)                                        \
  KCTS_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                        \
  KCTS_UPDATE(bits, fetch_and, __atomic_fetch_and)                                        \
  KCTS_UPDATE(bits, fetch_or, __atomic_fetch_or)                                          \
  KCTS_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                        \
  KCTS_EXCHANGE(bits, compare_exchange_strong)                                            \
  KCTS_EXCHANGE(bits, compare_exchange_weak)

#pragma GCC visibility push(default)
extern "C" {
KCTS_ATOMICS(8)
KCTS_ATOMICS(16)
KCTS_ATOMICS(32)
KCTS_ATOMICS(64)
void __tsan_atomic_thread_fence(int order) {
  if (running.executor != nullptr) running.executor->fence(semantics_of(order));
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
void __tsan_atomic_signal_fence(int /*order*/) {}
}
#pragma GCC visibility pop
// NOLINTEND(readability-non-const-parameter)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
