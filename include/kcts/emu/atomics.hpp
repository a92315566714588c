// Atomic operations, as CUDA and HIP spell them.
#pragma once

#include <kcts/emu/core.hpp>
#include <kcts/emu/math.hpp>
#include <kcts/minifloat.hpp>
#include <type_traits>

namespace kcts::emu {

/// halves.hpp adds its own types.
template <class T>
inline constexpr Atomic::Type kAtomicType =
    std::is_integral_v<T> ? Atomic::Type::integer : Atomic::Type::real;

/// Replaces `*address` by `update(*address)`, and returns the old value.
template <class T, class Update>
KCTS_INLINE T atomic_update(T* address, Update update, Scope scope, Atomic::Op op,
                            Atomic::Type type = kAtomicType<T>) {
  static_assert(sizeof(T) <= 8);
  const bool swaps = op == Atomic::Op::cas;
  uint64_t bits =
      atomic_begin(address, sizeof(T), swaps ? AccessKind::compare_and_swap : AccessKind::atomic,
                   swaps || type == Atomic::Type::integer, scope);
  T old;
  __builtin_memcpy(static_cast<void*>(&old), &bits, sizeof old);
  const T next = update(old);
  uint64_t next_bits = 0;
  __builtin_memcpy(&next_bits, &next, sizeof next);
  bits = atomic_end({address, sizeof(T), op, type}, bits, next_bits);
  __builtin_memcpy(static_cast<void*>(&old), &bits, sizeof old);
  return old;
}

template <class T>
KCTS_INLINE T atomic_sum(const T* /*address*/, T old, T value) {
  return T(old + value);
}

/// Compares bits, so a NaN equals itself and -0 does not equal +0.
template <class T>
KCTS_INLINE T compare_and_swap(T* address, T expected, T value, Scope scope) {
  const auto swap = [=](T old) {
    return __builtin_memcmp(&old, &expected, sizeof old) == 0 ? value : old;
  };
  return atomic_update(address, swap, scope, Atomic::Op::cas);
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
  using enum Atomic::Type;
  const bool is_f16 = spec.mantissa_bits == minifloat::f16().mantissa_bits;
  const Atomic::Type type = sizeof(Word) == 4 ? (is_f16 ? f16x2 : bf16x2) : (is_f16 ? f16 : bf16);
  atomic_update(address, add, Scope::device, Atomic::Op::add, type);
}

}  // namespace kcts::emu

// NOLINTBEGIN(readability-identifier-naming): CUDA's names

#define KCTS_ATOMIC_SCOPE(name, op, result, scope)                            \
  template <class T>                                                          \
  KCTS_INLINE T name(T* address, std::type_identity_t<T> value) {             \
    const auto update = [=]([[maybe_unused]] T old) { return T(result); };    \
    return kcts::emu::atomic_update(address, update, kcts::emu::Scope::scope, \
                                    kcts::emu::Atomic::Op::op);               \
  }
#define KCTS_ATOMIC(name, op, result)                \
  KCTS_ATOMIC_SCOPE(name, op, result, device)        \
  KCTS_ATOMIC_SCOPE(name##_block, op, result, block) \
  KCTS_ATOMIC_SCOPE(name##_system, op, result, system)

KCTS_ATOMIC(atomicAdd, add, kcts::emu::atomic_sum(address, old, value))
KCTS_ATOMIC(unsafeAtomicAdd, add, kcts::emu::atomic_sum(address, old, value))
KCTS_ATOMIC(atomicSub, sub, old - value)
KCTS_ATOMIC(atomicExch, exchange, value)
KCTS_ATOMIC(atomicMin, min, ::min(old, value))
KCTS_ATOMIC(atomicMax, max, ::max(old, value))
KCTS_ATOMIC(atomicAnd, bit_and, (old & value))
KCTS_ATOMIC(atomicOr, bit_or, old | value)
KCTS_ATOMIC(atomicXor, bit_xor, old ^ value)
KCTS_ATOMIC(atomicInc, inc, old >= value ? 0 : old + 1)
KCTS_ATOMIC(atomicDec, dec, old == 0 || old > value ? value : old - 1)
#undef KCTS_ATOMIC
#undef KCTS_ATOMIC_SCOPE

#define KCTS_CAS(name, scope)                                                              \
  template <class T>                                                                       \
  KCTS_INLINE T name(T* address, std::type_identity_t<T> expected,                         \
                     std::type_identity_t<T> value) {                                      \
    return kcts::emu::compare_and_swap(address, expected, value, kcts::emu::Scope::scope); \
  }
KCTS_CAS(atomicCAS, device)
KCTS_CAS(atomicCAS_block, block)
KCTS_CAS(atomicCAS_system, system)
#undef KCTS_CAS

// NOLINTEND(readability-identifier-naming)
