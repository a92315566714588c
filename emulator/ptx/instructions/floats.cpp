// Correctly rounded arithmetic on f32 and f64. A mul and an add are never fused, though ptxas may
// fuse those that name no rounding.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

enum class Operation : uint8_t { add, subtract, multiply, fuse, divide, root };

using Sources = std::array<Slot, 3>;

class Arithmetic {
 public:
  Arithmetic(Decoder& decoder, Operation operation, Type type)
      : decoder_(decoder),
        operation_(operation),
        rounding_(take_rounding(decoder).value_or(Rounding::nearest)),
        flushes_(type != Type::f64 && decoder.take("ftz")),
        saturates_(type == Type::f32 && decoder.take("sat")) {}

  void on_doubles(Slot result, Sources from) const {
    using D = double;
    const auto [a, b, c] = from;
    switch (operation_) {
      case Operation::add:
      case Operation::subtract:
        return emit(
            result, [sign = sign()](D x, D y) { return with_nan_of(x + sign * y, y, x); }, a, b);
      case Operation::multiply:
        return emit(result, [](D x, D y) { return with_nan_of(x * y, y, x); }, a, b);
      case Operation::fuse:
        return emit(
            result, [](D x, D y, D z) { return with_nan_of(std::fma(x, y, z), y, z, x); }, a, b, c);
      case Operation::divide:
        return emit(result, [](D x, D y) { return with_nan_of(x / y, x, y); }, a, b);
      case Operation::root:
        return emit(result, [](D x) { return with_nan_of(std::sqrt(x), x); }, a);
    }
  }

  void on_floats(Slot result, Sources from) const {
    using F = float;
    const auto [a, b, c] = from;
    switch (operation_) {
      case Operation::add:
      case Operation::subtract:
        return emit_float(result, [sign = sign()](F x, F, F z) { return x + sign * z; }, {a, a, b});
      case Operation::multiply:
        return emit_float(result, [](F x, F y, F) { return x * y; }, {a, b, b});
      case Operation::fuse:
        return emit_float(result, [](F x, F y, F z) { return std::fma(x, y, z); }, {a, b, c});
      case Operation::divide:
        return emit_float(result, [](F x, F y, F) { return x / y; }, {a, b, b});
      case Operation::root:
        return emit_float(result, [](F x, F, F) { return std::sqrt(x); }, {a, a, a});
    }
  }

  void on_float_pairs(Slot result, Sources from) const {
    std::array<Slot, 2> results{};
    for (int half = 0; half < 2; ++half) {
      Sources parts{};
      for (size_t i = 0; i < source_count(); ++i) {
        parts[i] = decoder_.scratch(false);
        compute_each_into(
            decoder_, Flow::moved, parts[i], [=](uint64_t x) -> uint32_t { return x >> 32 * half; },
            from[i]);
      }
      results[half] = decoder_.scratch(false);
      on_floats(results[half], parts);
    }
    const auto join = [](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; };
    compute_each_into(decoder_, Flow::merged, result, join, results[0], results[1]);
  }

  [[nodiscard]] size_t source_count() const {
    return operation_ == Operation::fuse ? 3 : operation_ == Operation::root ? 1 : 2;
  }

 private:
  [[nodiscard]] float sign() const { return operation_ == Operation::subtract ? -1 : 1; }

  /// Where `formula` can underflow, doubling its first and third operands doubles it.
  template <class Formula>
  void emit_float(Slot result, Formula formula, Sources from) const {
    const auto [a, b, c] = from;
    if (!flushes_ && !saturates_)
      return emit(
          result, [=](float x, float y, float z) { return canonical(formula(x, y, z)); }, a, b, c);
    const FloatType<uint32_t> type(Type::f32, flushes_);
    const auto limited = [=, saturated = saturates_ ? ~0U : 0](uint32_t x, uint32_t y, uint32_t z) {
      const auto value = [&](uint32_t bits) { return from_lane<float>(type.flush(bits)); };
      const uint32_t plain = to_lane(canonical(formula(value(x), value(y), value(z))));
      // What is flushed is decided after a rounding that has no least exponent.
      const uint32_t twice = to_lane(formula(2 * value(x), value(y), 2 * value(z)));
      const bool is_tiny =
          std::max(type.magnitude(twice) / 2 + 1, type.magnitude(plain)) <= type.least_kept;
      const uint32_t kept = type.flush(is_tiny ? plain & type.sign : plain);
      return (type.saturate(kept) & saturated) | (kept & ~saturated);
    };
    emit(result, limited, a, b, c);
  }

  template <class Formula, class... Slots>
  void emit(Slot result, Formula formula, Slots... sources) const {
    using Loop = Lanewise<Formula>;
    append({has_wide_vectors() ? Loop::run_all : Loop::run_each,
            Step::own(Loop{formula, Flow::computed, result, {sources...}})});
  }

  void append(Step step) const {
    if (rounding_ == Rounding::nearest) return decoder_.append(std::move(step));
    decoder_.emit([step = std::move(step), rounding = rounding_](Warp& warp) {
      const HostRounding host(rounding);
      step.run(warp, step.data.get());
    });
  }

  Decoder& decoder_;
  Operation operation_;
  Rounding rounding_;
  bool flushes_;
  bool saturates_;
};

bool define(Decoder& decoder, Operation operation) {
  if (decoder.has("approx") || decoder.has("full")) return false;
  const std::optional<Type> type = take_type_among(decoder, {Type::f32, Type::f64, Type::f32x2});
  if (!type) return false;
  const Arithmetic arithmetic(decoder, operation, *type);
  const bool is_wide = type != Type::f32;
  // With a second type, all sources but the last have that.
  const std::optional<Type> half =
      is_wide ? std::nullopt : take_type_among(decoder, {Type::f16, Type::bf16});
  if (half || type == Type::f32x2) decoder.require_target(100);

  Sources sources{};
  size_t count = 0;
  if (decoder.opcode() == "rcp")
    sources[count++] = decoder.constant(is_wide ? to_lane(1.0) : to_lane(1.0F), is_wide);
  require_operands(decoder, 1 + arithmetic.source_count() - count);
  for (size_t i = 1; i < decoder.operand_count(); ++i) {
    const Slot source = decoder.source(decoder.operand(i), is_wide);
    sources[count++] =
        half && i + 1 < decoder.operand_count() ? widened(decoder, source, *half) : source;
  }
  const Slot result = decoder.destination(decoder.operand(0), is_wide, false);
  if (type == Type::f32) arithmetic.on_floats(result, sources);
  if (type == Type::f64) arithmetic.on_doubles(result, sources);
  if (type == Type::f32x2) arithmetic.on_float_pairs(result, sources);
  return true;
}

template <Operation kOperation>
bool define(Decoder& decoder) {
  return define(decoder, kOperation);
}

const InstructionFamily kFloats = {
    {"add", define<Operation::add>},      {"sub", define<Operation::subtract>},
    {"mul", define<Operation::multiply>}, {"fma", define<Operation::fuse>},
    {"mad", define<Operation::fuse>},     {"div", define<Operation::divide>},
    {"rcp", define<Operation::divide>},   {"sqrt", define<Operation::root>},
};

}  // namespace
}  // namespace kcts::emu::ptx
