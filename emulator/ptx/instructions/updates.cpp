#include "emulator/ptx/instructions/updates.hpp"

#include <cmath>
#include <cstring>
#include <kcts/minifloat.hpp>

#include "emulator/isa/integer_updates.hpp"

namespace kcts::emu::ptx {
namespace {

using Op = Atomic::Op;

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

/// Global memory passes a NaN on as it is. Shared memory is updated by a loop that quiets it.
uint64_t double_sum(uint64_t old, uint64_t value, bool is_global) {
  const uint64_t quiet = is_global ? 0 : uint64_t{1} << 51;
  for (const uint64_t operand : {is_global ? value : old, is_global ? old : value}) {
    if (std::isnan(std::bit_cast<double>(operand))) return operand | quiet;
  }
  const double sum = std::bit_cast<double>(old) + std::bit_cast<double>(value);
  return std::isnan(sum) ? 0xFFF8'0000'0000'0000 : std::bit_cast<uint64_t>(sum);
}

uint64_t updated(const Update& update, uint64_t old, uint64_t value, bool is_global) {
  const auto [op, type, may_flush] = update;
  if (is_integer(type))
    return updated_integer(op, std::min(bits_of(type), 64), is_signed(type), old, value);
  if (type == Type::f32) return float_sum(old, value, may_flush && is_global);
  if (type == Type::f64) return double_sum(old, value, is_global);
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
  const bool is_extreme = is_half && (op == Op::min || op == Op::max);
  if (!is_integer(type) && !is_sum && !is_extreme) d.not_modelled();
  return {op, type, d.opcode() != "cp"};
}

uint64_t Update::apply(Warp& warp, int lane, Reached target, size_t offset, uint64_t value,
                       Taint& taint) const {
  const size_t bytes = std::min<size_t>(bytes_of(type), 8);
  uint64_t old = 0;
  std::memcpy(&old, target.bytes + offset, bytes);
  const Taint old_taint = warp.taint_at(target, offset, bytes, lane);
  const uint64_t next = updated(*this, old, value, target.taints == nullptr);
  const bool replaces = op == Op::exchange || op == Op::cas;
  if (!replaces && (taint | old_taint) != 0) taint = std::max(taint, old_taint) | kDerived;
  warp.put(target, offset, &next, bytes, std::exchange(taint, old_taint), lane);
  return old;
}

}  // namespace kcts::emu::ptx
