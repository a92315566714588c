#include "emulator/ptx/instructions/updates.hpp"

#include <cmath>
#include <cstring>
#include <kcts/minifloat.hpp>

namespace kcts::emu::ptx {
namespace {

using Op = Atomic::Op;

uint64_t updated_integer(Op op, Type type, uint64_t old, uint64_t value) {
  const int unused = 64 - std::min(bits_of(type), 64);
  const auto rank = [&](uint64_t bits) { return bits << unused ^ uint64_t{is_signed(type)} << 63; };
  // clang-format off
  switch (op) {
    case Op::add: return old + value;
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

uint32_t updated_half(Op op, minifloat::Spec spec, uint32_t old, uint32_t value) {
  const float a = widen(old & 0xFFFF, spec);
  const float b = widen(value & 0xFFFF, spec);
  if (op == Op::add) return narrow(a + b, spec);
  const bool is_less = a < b || (a == b && std::signbit(a));
  return narrow(std::isnan(b) || (!std::isnan(a) && is_less == (op == Op::min)) ? a : b, spec);
}

uint32_t float_sum(uint32_t old, uint32_t value, bool flushes) {
  const auto flushed = [&](uint32_t bits) {
    return flushes && (bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits;
  };
  const float sum = std::bit_cast<float>(flushed(old)) + std::bit_cast<float>(flushed(value));
  return std::isnan(sum) ? 0x7FFFFFFF : flushed(std::bit_cast<uint32_t>(sum));
}

uint64_t updated(const Update& update, uint64_t old, uint64_t value, bool flushes) {
  const auto [op, type] = update;
  if (is_integer(type)) return updated_integer(op, type, old, value);
  if (type == Type::f32) return float_sum(old, value, flushes);
  if (type == Type::f64)
    return std::bit_cast<uint64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(value));
  const auto spec = type == Type::f16 || type == Type::f16x2 ? minifloat::f16() : minifloat::bf16();
  return updated_half(op, spec, old, value) | updated_half(op, spec, old >> 16, value >> 16) << 16;
}

}  // namespace

std::optional<Op> Update::take_op(Decoder& d) {
  constexpr std::array kOps = {Op::add,    Op::exchange, Op::min, Op::max, Op::bit_and,
                               Op::bit_or, Op::bit_xor,  Op::inc, Op::dec, Op::cas};
  const int index =
      d.take_one_of({"add", "exch", "min", "max", "and", "or", "xor", "inc", "dec", "cas"});
  if (index < 0) return std::nullopt;
  d.take("noftz");
  return kOps[index];
}

Update Update::of(Decoder& d, Op op, Type type) {
  const bool is_half =
      type == Type::f16 || type == Type::bf16 || type == Type::f16x2 || type == Type::bf16x2;
  const bool is_sum = op == Op::add && (is_half || type == Type::f32 || type == Type::f64);
  if (!is_integer(type) && !is_sum && !(is_half && (op == Op::min || op == Op::max)))
    d.not_modelled();
  return {op, type};
}

uint64_t Update::apply(Warp& warp, int lane, Reached target, size_t offset, uint64_t value,
                       Taint& taint) const {
  const size_t bytes = std::min<size_t>(bytes_of(type), 8);
  uint64_t old = 0;
  std::memcpy(&old, target.bytes + offset, bytes);
  const Taint old_taint = warp.taint_at(target, offset, bytes, lane);
  const bool flushes = target.taints == nullptr && warp.machine.arch.atomics_flush_subnormals;
  const uint64_t next = updated(*this, old, value, flushes);
  const bool replaces = op == Op::exchange || op == Op::cas;
  if (!replaces && (taint | old_taint) != 0) taint = std::max(taint, old_taint) | kDerived;
  warp.put(target, offset, &next, bytes, std::exchange(taint, old_taint), lane);
  return old;
}

}  // namespace kcts::emu::ptx
