// The rules for floats are those of the manuals' chapters on float memory atomics.
#include "emulator/amdgpu/instructions/updates.hpp"

#include <bit>
#include <kcts/minifloat.hpp>

#include "emulator/isa/integer_updates.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Flushes = Update::Flushes;
using Op = Atomic::Op;
using Special = Update::Special;
using Value = Update::Value;

struct OpName {
  std::string_view words;
  Op op;
  Special special = Special::none;
};

constexpr OpName kOps[] = {
    {"sub_clamp", Op::sub, Special::clamped_sub},
    {"cond_sub", Op::sub, Special::conditional_sub},
    {"rsub", Op::sub, Special::reversed_sub},
    {"wrap", Op::sub, Special::wrap},
    {"mskor", Op::bit_or, Special::mask_or},
    {"condxchg32", Op::bit_or, Special::conditional_swap},
    {"add", Op::add},
    {"sub", Op::sub},
    {"swap", Op::exchange},
    {"min", Op::min},
    {"max", Op::max},
    {"and", Op::bit_and},
    {"or", Op::bit_or},
    {"xor", Op::bit_xor},
    {"inc", Op::inc},
    {"dec", Op::dec},
    {"cmpswap", Op::cas},
};

struct TypeName {
  std::string_view word;
  Value type;
  int bytes;
};

constexpr TypeName kTypes[] = {
    {"b32", Value::natural, 4}, {"u32", Value::natural, 4}, {"i32", Value::integer, 4},
    {"b64", Value::natural, 8}, {"u64", Value::natural, 8}, {"i64", Value::integer, 8},
    {"x2", Value::natural, 8},  {"f32", Value::real, 4},    {"f64", Value::real, 8},
    {"f16", Value::f16x2, 4},   {"bf16", Value::bf16x2, 4},
};

struct Format {
  int bits;
  int mantissa_bits;

  [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (bits - 1); }
  [[nodiscard]] uint64_t infinity() const { return sign() - (uint64_t{1} << mantissa_bits); }
  [[nodiscard]] uint64_t quiet() const { return uint64_t{1} << (mantissa_bits - 1); }
  [[nodiscard]] bool is_nan(uint64_t x) const { return (x & ~sign()) > infinity(); }
  [[nodiscard]] bool is_signalling(uint64_t x) const { return is_nan(x) && (x & quiet()) == 0; }
  [[nodiscard]] uint64_t input(uint64_t x, Flushes flushes) const {
    return flushes.sources ? flushed(x) : x;
  }
  [[nodiscard]] uint64_t flushed(uint64_t x) const {
    return (x & infinity()) == 0 ? x & sign() : x;
  }
  /// Rises with the number, and from -0 to 0.
  [[nodiscard]] uint64_t rank(uint64_t x) const {
    return (x & sign()) != 0 ? sign() - 1 - (x ^ sign()) : x | sign();
  }
};

Format format_of(const Update& update) {
  if (update.type == Value::real) return update.bytes == 8 ? Format{64, 52} : Format{32, 23};
  return {16, update.type == Value::f16x2 ? 10 : 7};
}

uint64_t rounded_sum(Format format, uint64_t a, uint64_t b) {
  using namespace minifloat;
  if (format.bits == 64)
    return std::bit_cast<uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  if (format.bits == 32) return bits_of(float_of(a) + float_of(b));
  // f32 has twice the precision, and two bits more, so rounding twice is rounding once.
  const Spec spec = format.mantissa_bits == 10 ? f16() : bf16();
  return narrow(widen(a, spec) + widen(b, spec), spec);
}

uint64_t float_sum(Format format, uint64_t old, uint64_t value, Flushes flushes) {
  if (format.is_nan(old)) return old | format.quiet();
  if (format.is_nan(value)) return value | format.quiet();
  const uint64_t sum =
      rounded_sum(format, format.input(old, flushes), format.input(value, flushes));
  if (format.is_nan(sum)) return format.sign() | format.infinity() | format.quiet();
  return flushes.result ? format.flushed(sum) : sum;
}

uint64_t float_extreme(const Update& update, uint64_t old, uint64_t value, Flushes flushes) {
  const Format format = format_of(update);
  const uint64_t a = format.input(old, flushes);
  const uint64_t b = format.input(value, flushes);
  const bool is_new =
      format.is_nan(a) ||
      (!format.is_nan(b) &&
       (update.op == Op::min ? format.rank(b) < format.rank(a) : format.rank(b) > format.rank(a)));
  if (update.family == Family::rdna4) {
    if (format.is_nan(a) && format.is_nan(b)) return b | format.quiet();
    return is_new ? b : a;
  }
  if (format.is_signalling(a)) return a | format.quiet();
  if (format.is_signalling(b)) return b | format.quiet();
  return is_new && !format.is_nan(b) ? value : old;
}

uint64_t special_result(Special special, uint64_t old, uint64_t value, uint64_t second) {
  // clang-format off
  switch (special) {
    case Special::reversed_sub: return value - old;
    case Special::clamped_sub: return old >= value ? old - value : 0;
    case Special::conditional_sub: return old >= value ? old - value : old;
    case Special::wrap: return old >= value ? old - value : old + second;
    case Special::mask_or: return (old & ~value) | second;
    default: break;
  }
  // clang-format on
  // Each word whose top bit is set is stored without it.
  const uint64_t tops = value & 0x8000'0000'8000'0000;
  const uint64_t chosen = (tops >> 31) * 0xFFFF'FFFF;
  return (old & ~chosen) | (value & chosen & ~tops);
}

}  // namespace

std::optional<Update> Update::take(Mnemonic& name, Family family) {
  for (const auto& [words, op, special] : kOps) {
    if (!name.take(words)) continue;
    Update update{family, op, special, Value::natural, 4};
    for (const auto& [word, type, bytes] : kTypes) {
      if (name.take(word)) update = {family, op, special, type, bytes};
    }
    if (name.take("signed")) update.type = Value::integer;
    name.take("pk");
    name.take("num");
    return update;
  }
  return std::nullopt;
}

Flushes Update::flushes(Mode mode, bool is_in_lds, bool is_flat) const {
  const bool is_f32 = type == Value::real && bytes == 4;
  const Flushes of_mode{mode.flushes_sources(is_f32), mode.flushes_results(is_f32)};
  if (op == Op::add && bytes == 8) return {};
  if (family == Family::rdna4) return is_in_lds && !is_flat ? of_mode : Flushes{};
  if (is_in_lds) return of_mode;
  if (op == Op::add) return {is_f32, false};
  return family == Family::rdna3 ? of_mode : Flushes{};
}

bool Update::swaps(uint64_t old, uint64_t expected, Flushes flushes) const {
  if (type != Value::real) return old == expected;
  const Format format = format_of(*this);
  const uint64_t a = format.input(old, flushes);
  const uint64_t b = format.input(expected, flushes);
  return !format.is_nan(a) && (a == b || ((a | b) & ~format.sign()) == 0);
}

uint64_t Update::result(uint64_t old, uint64_t value, uint64_t second, Flushes flushes) const {
  if (op == Op::cas) {
    const uint64_t kept = swaps(old, second, flushes) ? value : old;
    return type == Value::real ? format_of(*this).input(kept, flushes) : kept;
  }
  if (special != Special::none) return special_result(special, old, value, second);
  if (type <= Value::integer)
    return updated_integer(op, 8 * bytes, type == Value::integer, old, value);
  if (op != Op::add) return float_extreme(*this, old, value, flushes);
  const Format format = format_of(*this);
  if (type == Value::real) return float_sum(format, old, value, flushes);
  return float_sum(format, old & 0xFFFF, value & 0xFFFF, flushes) |
         float_sum(format, old >> 16, value >> 16, flushes) << 16;
}

}  // namespace kcts::emu::amdgpu
