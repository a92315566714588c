// cvt between integers and the floats f16, bf16, f32 and f64.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

using minifloat::float_of;

constexpr uint64_t kQuietBit = uint64_t{1} << 51;

bool is_plain(Type type) {
  return (is_integer(type) && type != Type::b128) || type == Type::f32 || type == Type::f64 ||
         type == Type::f16 || type == Type::bf16;
}

/// Every conversion that involves a float, on the bits of one value.
struct Conversion {
  Type to;
  Type from;
  Rounding rounding = Rounding::nearest;
  bool makes_integral = false;
  bool flushes = false;
  bool saturates = false;

  uint64_t operator()(uint64_t bits) const {
    double value = read(bits);
    if (std::isnan(value)) return nan_for(bits);
    if (makes_integral) value = ToIntegral<double>(rounding)(value);
    if (is_integer(to))
      return IntegerType(to).clamp(static_cast<Int128>(std::clamp(value, -0x1p64, 0x1p64)));
    if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    if (to == Type::f64) return to_lane(value);
    // What is flushed is decided after a rounding that has no least exponent.
    if (flushes && to == Type::f32 &&
        std::abs(float_of(encode(2 * value, kF32, rounding))) < 0x1p-125F)
      value = std::copysign(0.0, value);
    return encode(value, spec_of(to), rounding);
  }

  [[nodiscard]] double read(uint64_t bits) const {
    if (from == Type::f64) return from_lane<double>(bits);
    if (from == Type::f32) return flushes ? flushed(float_of(bits)) : float_of(bits);
    if (!is_integer(from)) return decode(bits, spec_of(from));
    const Int128 value = IntegerType(from).value(bits);
    return integer_to_double(value < 0 ? -value : value, value < 0,
                             to == Type::f64 ? rounding : Rounding::odd);
  }

  /// A NaN keeps its sign and the top of its payload only on the way to or from f64.
  [[nodiscard]] uint64_t nan_for(uint64_t bits) const {
    if (is_integer(to)) {
      const IntegerType type(to);
      return from == Type::f64 || type.bits == 64 ? type.extend(uint64_t{1} << (type.bits - 1)) : 0;
    }
    if (saturates) return 0;
    if (from != Type::f64) {
      const Spec spec = spec_of(from);
      if (to != Type::f64) return spec_of(to).nan;
      if (flushes) bits = spec.nan;
      const uint64_t payload = bits << (64 - spec.mantissa_bits) >> 12;
      bits = ((bits & spec.sign) != 0 ? uint64_t{0xFFF} : 0x7FF) << 52 | payload;
    }
    bits |= kQuietBit;
    if (to == Type::f64) return bits;
    const Spec spec = spec_of(to);
    return (bits >> 63) * spec.sign | spec.infinity | bits << 12 >> (64 - spec.mantissa_bits);
  }
};

struct Slots {
  Decoder& decoder;
  Slot source;
  Slot result;

  template <class Formula>
  bool compute(Formula formula, Flow flow = Flow::computed) const {
    compute_into(decoder, flow, result, formula, source);
    return true;
  }
};

/// Calls `define` with zeros of the result's and the source's lanes.
template <class Define>
bool by_widths(Type to, Type from, Define define) {
  return by_width(bits_of(to), [&](auto result) {
    return by_width(bits_of(from), [&](auto source) { return define(result, source); });
  });
}

bool between_integers(const Slots& slots, Type to, Type from) {
  return by_widths(to, from, [&]<class To, class From>(To, From) {
    using Wider = decltype(To{} + From{});
    return slots.compute([in = IntegerType(from), out = IntegerType(to)](
                             From a) { return out.extend(static_cast<To>(in.extend(Wider{a}))); },
                         Flow::moved);
  });
}

bool from_f32_quickly(const Slots& slots, const Conversion& how) {
  const FloatType<uint32_t> type(Type::f32, how.flushes);
  const ToIntegral<float> to_integral(how.rounding);
  if (how.to == Type::s32 || how.to == Type::u32) {
    const float least = how.to == Type::s32 ? -0x1p31F : 0;
    return slots.compute([=, end = least + 0x1p32F](uint32_t bits) -> uint32_t {
      const float whole = to_integral(float_of(type.flush(bits)));
      const float raised = std::isnan(whole) ? 0 : whole < least ? least : whole;
      const float wrapped = raised >= end ? 0 : raised >= 0x1p31F ? raised - 0x1p32F : raised;
      const uint32_t most = ~static_cast<uint32_t>(static_cast<int32_t>(least));
      return raised >= end ? most : static_cast<int32_t>(wrapped);
    });
  }
  if (how.to == Type::f32 && how.makes_integral != how.saturates) {
    if (how.saturates)
      return slots.compute([=](uint32_t a) { return type.saturate(type.flush(a)); });
    return slots.compute(
        [=](uint32_t a) { return canonical(to_integral(float_of(type.flush(a)))); });
  }
  if (how.saturates || how.flushes || how.makes_integral || how.rounding != Rounding::nearest)
    return false;
  if (how.to == Type::f64) return slots.compute([](float a) -> double { return a; });
  return is_half(how.to) && slots.compute([spec = spec_of(how.to)](float a) {
    return encode_nearest(a, spec, false);
  });
}

void widen(const Slots& slots, Type from) {
  slots.compute([spec = spec_of(from)](uint32_t a) { return decode(a, spec); });
}

/// The usual conversions have loops of their own.
bool convert_quickly(const Slots& slots, const Conversion& how) {
  const bool is_bare = !how.saturates && !how.flushes && !how.makes_integral;
  if (is_bare && how.to == how.from && !is_half(how.to)) {
    const Type bits = how.to == Type::f32 ? Type::b32 : Type::b64;
    return between_integers(slots, bits, bits);
  }
  if (how.from == Type::f32) return from_f32_quickly(slots, how);
  if (!is_bare || how.rounding != Rounding::nearest) return false;
  if (how.to == Type::f64 && how.from == Type::s32)
    return slots.compute([](int32_t a) -> double { return a; });
  if (how.to != Type::f32) return false;
  if (how.from == Type::s64) return slots.compute([](int64_t a) { return static_cast<float>(a); });
  if (how.from == Type::bf16) return slots.compute([](uint32_t a) { return a << 16; });
  if (how.from == Type::f64) return slots.compute([](double a) { return static_cast<float>(a); });
  if (how.from == Type::u32) return slots.compute([](uint32_t a) { return static_cast<float>(a); });
  if (how.from == Type::f16) {
    widen(slots, how.from);
    return true;
  }
  return bits_of(how.from) <= 32 && slots.compute([in = IntegerType(how.from)](uint32_t a) {
    return static_cast<float>(static_cast<int32_t>(in.extend(a)));
  });
}

bool convert(Decoder& decoder) {
  if (decoder.has("pack") || decoder.has("relu") || decoder.has("satfinite")) return false;
  Conversion how{decoder.take_type(), decoder.take_type()};
  if (!is_plain(how.to) || !is_plain(how.from)) return false;
  require_operands(decoder, 2);
  const int integral = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"});
  how.makes_integral = integral >= 0;
  how.rounding = how.makes_integral ? static_cast<Rounding>(integral)
                                    : take_rounding(decoder).value_or(Rounding::nearest);
  // The GPU ignores .ftz on the way to f16.
  how.flushes = decoder.take("ftz") && how.to != Type::f16;
  how.saturates = decoder.take("sat");
  if (is_integer(how.to) && !is_integer(how.from) && !how.makes_integral)
    decoder.malformed("it needs .rni, .rzi, .rmi or .rpi");

  const Slots slots{
      decoder, decoder.source(decoder.operand(1), bits_of(how.from) == 64),
      decoder.destination(decoder.operand(0), bits_of(how.to) == 64, is_signed(how.to))};
  const bool has_no_float = is_integer(how.to) && is_integer(how.from);
  if (has_no_float && !how.saturates) return between_integers(slots, how.to, how.from);
  if (!has_no_float && convert_quickly(slots, how)) return true;
  return by_widths(how.to, how.from, [&]<class To, class From>(To, From) {
    const auto formula = [=](From a) -> To {
      return has_no_float ? IntegerType(how.to).clamp(IntegerType(how.from).value(a)) : how(a);
    };
    compute_each_into(decoder, Flow::computed, slots.result, formula, slots.source);
    return true;
  });
}

const InstructionFamily kConversions = {{"cvt", convert}};

}  // namespace

Slot widened(Decoder& decoder, Slot half, Type type) {
  const Slots slots{decoder, half, decoder.scratch(false)};
  widen(slots, type);
  return slots.result;
}

}  // namespace kcts::emu::ptx
