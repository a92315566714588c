// The integer atomics that both vendors have.
#pragma once

#include <cstdint>
#include <kcts/emu/core.hpp>

namespace kcts::emu {

/// What memory holds afterwards, in its low `bits`. A compare-and-swap is taken to succeed.
inline uint64_t updated_integer(Atomic::Op op, int bits, bool is_signed, uint64_t old,
                                uint64_t value) {
  using Op = Atomic::Op;
  const auto rank = [&](uint64_t of) { return of << (64 - bits) ^ uint64_t { is_signed } << 63; };
  // clang-format off
  switch (op) {
    case Op::add: return old + value;
    case Op::sub: return old - value;
    case Op::min: return rank(value) < rank(old) ? value : old;
    case Op::max: return rank(value) > rank(old) ? value : old;
    case Op::bit_and: return old & value;
    case Op::bit_or: return old | value;
    case Op::bit_xor: return old ^ value;
    case Op::inc: return old >= value ? 0 : old + 1;
    case Op::dec: return old == 0 || old > value ? value : old - 1;
    default: return value;
  }
  // clang-format on
}

}  // namespace kcts::emu
