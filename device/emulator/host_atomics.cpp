// Host code in an instrumented file reaches these for std::atomic, std::shared_ptr and the guards
// of static variables. They do the operation and check nothing.
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
// NOLINTBEGIN(readability-non-const-parameter): the built-ins write through these pointers
#define KCTS_UPDATE(bits, name, builtin)                                                       \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, int) { \
    return builtin(at, value, __ATOMIC_SEQ_CST);                                               \
  }
#define KCTS_EXCHANGE(bits, name)                                                                  \
  int __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t* old, uint##bits##_t value,  \
                                   int, int) {                                                     \
    return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define KCTS_ATOMICS(bits)                                                          \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* at, int) {        \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                   \
  }                                                                                 \
  void __tsan_atomic##bits##_store(uint##bits##_t* at, uint##bits##_t value, int) { \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                  \
  }                                                                                 \
  uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                        \
      uint##bits##_t* at, uint##bits##_t old, uint##bits##_t value, int, int) {     \
    return __sync_val_compare_and_swap(at, old, value);                             \
  }                                                                                 \
  KCTS_UPDATE(bits, exchange, __atomic_exchange_n)                                  \
  KCTS_UPDATE(bits, fetch_add, __atomic_fetch_add)                                  \
  KCTS_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                  \
  KCTS_UPDATE(bits, fetch_and, __atomic_fetch_and)                                  \
  KCTS_UPDATE(bits, fetch_or, __atomic_fetch_or)                                    \
  KCTS_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                  \
  KCTS_EXCHANGE(bits, compare_exchange_strong)                                      \
  KCTS_EXCHANGE(bits, compare_exchange_weak)

extern "C" {
KCTS_ATOMICS(8)
KCTS_ATOMICS(16)
KCTS_ATOMICS(32)
KCTS_ATOMICS(64)
void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}
}
// NOLINTEND(readability-non-const-parameter)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,bugprone-macro-parentheses)
