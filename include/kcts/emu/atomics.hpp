// Atomic operations, as CUDA and HIP spell them.
#pragma once

#include <kcts/emu/core.hpp>
#include <kcts/minifloat.hpp>
#include <type_traits>

namespace kcts::emu {

/// Replaces `*address` by `update(*address)`, and returns the old value.
template <class T, class Update>
KCTS_INLINE T atomic_update(T* address, Update update, AccessKind kind = AccessKind::atomic,
                            bool steers = std::is_integral_v<T>) {
  static_assert(sizeof(T) <= 8);
  uint64_t bits = atomic_begin(address, sizeof(T), kind, steers);
  T old;
  __builtin_memcpy(static_cast<void*>(&old), &bits, sizeof old);
  const T next = update(old);
  __builtin_memcpy(&bits, &next, sizeof next);
  atomic_end(address, sizeof(T), bits);
  return old;
}

template <class T>
KCTS_INLINE T atomic_sum(const T* /*address*/, T old, T value) {
  return T(old + value);
}

/// Adds each 16-bit half of `value` to its half of `*address`.
template <class Word>
KCTS_INLINE void atomic_add_halves(Word* address, Word value, minifloat::Spec spec) {
  const auto add = [=](Word old) {
    uint32_t sum = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(Word); shift += 16) {
      const float total =
          widen((old >> shift) & 0xFFFF, spec) + widen((value >> shift) & 0xFFFF, spec);
      sum |= narrow(total, spec) << shift;
    }
    return static_cast<Word>(sum);
  };
  atomic_update(address, add, AccessKind::atomic, false);
}

}  // namespace kcts::emu

// NOLINTBEGIN(readability-identifier-naming): CUDA's names

#define KCTS_ATOMIC_SCOPE(name, result)                                                          \
  template <class T>                                                                             \
  KCTS_INLINE T name(T* address, std::type_identity_t<T> value) {                                \
    return kcts::emu::atomic_update(address, [=]([[maybe_unused]] T old) { return T(result); }); \
  }
#define KCTS_ATOMIC(name, result)         \
  KCTS_ATOMIC_SCOPE(name, result)         \
  KCTS_ATOMIC_SCOPE(name##_block, result) \
  KCTS_ATOMIC_SCOPE(name##_system, result)

KCTS_ATOMIC(atomicAdd, kcts::emu::atomic_sum(address, old, value))
KCTS_ATOMIC(unsafeAtomicAdd, kcts::emu::atomic_sum(address, old, value))
KCTS_ATOMIC(atomicSub, old - value)
KCTS_ATOMIC(atomicExch, value)
KCTS_ATOMIC(atomicMin, value < old ? value : old)
KCTS_ATOMIC(atomicMax, value > old ? value : old)
KCTS_ATOMIC(atomicAnd, (old & value))
KCTS_ATOMIC(atomicOr, old | value)
KCTS_ATOMIC(atomicXor, old ^ value)
KCTS_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KCTS_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef KCTS_ATOMIC
#undef KCTS_ATOMIC_SCOPE

template <class T>
KCTS_INLINE T atomicCAS(T* address, std::type_identity_t<T> expected,
                        std::type_identity_t<T> value) {
  return kcts::emu::atomic_update(
      address, [=](T old) { return old == expected ? value : old; },
      kcts::emu::AccessKind::compare_and_swap);
}

// NOLINTEND(readability-identifier-naming)
