// Integer arithmetic.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

const IntegerType kS32(Type::s32);

enum class Part : uint8_t { low, high, wide };

Part take_part(Decoder& decoder) {
  const int part = decoder.take_one_of({"lo", "hi", "wide"});
  if (part < 0) decoder.malformed("it needs .lo, .hi or .wide");
  return static_cast<Part>(part);
}

/// The bits of a product from `shift` up. That of two u64 is too large for a signed number.
struct Multiplier {
  IntegerType type;
  int shift;

  [[nodiscard]] uint64_t operator()(uint64_t a, uint64_t b) const {
    __extension__ using Unsigned = unsigned __int128;
    return static_cast<Unsigned>(type.value(a)) * static_cast<Unsigned>(type.value(b)) >> shift;
  }
};

/// Operand 1 times operand 2 plus `addend`, for the rarer forms of mul and mad.
void multiply_add(Decoder& decoder, Multiplier multiplier, bool saturates, Slot result,
                  Slot addend) {
  by_width(multiplier.type.bits, [&]<class T>(T) {
    const auto formula = [=](T a, T b, T c) -> T {
      const T product = multiplier(a, b);
      return saturates ? kS32.clamp(kS32.value(product) + kS32.value(c)) : product + c;
    };
    compute_each_into(decoder, Flow::computed, result, formula,
                      decoder.source<T>(decoder.operand(1)), decoder.source<T>(decoder.operand(2)),
                      addend);
    return true;
  });
}

/// The third source of mad, or the zero that stands for it in mul.
Slot addend_of(Decoder& decoder, bool is_wide) {
  const bool adds = decoder.opcode().starts_with("mad");
  require_operands(decoder, adds ? 4 : 3);
  return adds ? decoder.source(decoder.operand(3), is_wide) : decoder.constant(0, is_wide);
}

bool multiply_rarely(Decoder& decoder, Multiplier multiplier) {
  const bool is_wide = multiplier.type.bits == 64;
  const bool saturates = !is_wide && decoder.take("sat");
  const Slot addend = addend_of(decoder, is_wide);
  multiply_add(decoder, multiplier, saturates,
               decoder.destination(decoder.operand(0), is_wide, false), addend);
  return true;
}

/// The GPU subtracts by adding the complement and 1, so its flag is the opposite of a borrow.
bool add_with_carry(Decoder& decoder, IntegerType type, Slot a, Slot b) {
  const bool subtracts = decoder.opcode().starts_with("sub");
  const Slot carry = decoder.opcode().ends_with('c') ? Decoder::carry()
                                                     : decoder.constant(subtracts ? 1 : 0, false);
  return by_width(type.bits, [&]<class T>(T) {
    const T flip = subtracts ? ~T{0} : 0;
    const Slot sum = decoder.scratch(sizeof(T) == 8);
    const auto add = [=](T x, T y, uint32_t in) -> T { return x + (y ^ flip) + in; };
    compute_each_into(decoder, Flow::computed, sum, add, a, b, carry);
    if (decoder.take("cc")) {
      const auto carries = [](T x, T total, bool in) { return in ? total <= x : total < x; };
      compute_each_into(decoder, Flow::computed, Decoder::carry(), carries, a, sum, carry);
    }
    compute_each_into(
        decoder, Flow::moved, decoder.destination<T>(decoder.operand(0)), [](T x) { return x; },
        sum);
    return true;
  });
}

bool uses_carry(const Decoder& decoder) {
  return decoder.has("cc") || decoder.opcode().ends_with('c');
}

bool add_or_subtract(Decoder& decoder) {
  const std::optional<IntegerType> type = take_integer(decoder);
  if (!type) return false;
  const bool subtracts = decoder.opcode().starts_with("sub");
  if (uses_carry(decoder)) {
    require_operands(decoder, 3);
    const Slot a = decoder.source(decoder.operand(1), type->bits == 64);
    return add_with_carry(decoder, *type, a, decoder.source(decoder.operand(2), type->bits == 64));
  }
  if (type->bits == 32 && decoder.take("sat")) {
    return compute_each(decoder, [=](int32_t a, int32_t b) -> int32_t {
      return kS32.clamp(subtracts ? int64_t{a} - b : int64_t{a} + b);
    });
  }
  return by_width(type->bits, [&]<class T>(T) {
    return subtracts ? compute(
                           decoder, [](T a, T b) { return a - b; }, Flow::cancels)
                     : compute(decoder, [](T a, T b) { return a + b; });
  });
}

template <class Narrow, class Wide>
bool multiply_wide(Decoder& decoder) {
  const Slot addend = addend_of(decoder, sizeof(Wide) == 8);
  using T = std::make_unsigned_t<Wide>;
  const Slot a = decoder.source(decoder.operand(1));
  const Slot b = decoder.source(decoder.operand(2));
  const auto formula = [](Narrow x, Narrow y, T z) -> T { return static_cast<T>(Wide{x} * y) + z; };
  compute_into(decoder, Flow::computed, decoder.destination<T>(decoder.operand(0)), formula, a, b,
               addend);
  return true;
}

bool multiply(Decoder& decoder) {
  const std::optional<IntegerType> type = take_integer(decoder);
  if (!type) return false;
  const Part part = take_part(decoder);
  const Multiplier multiplier{*type, part == Part::high ? type->bits : 0};
  const bool is_wide = type->bits == 64;
  const bool adds = decoder.opcode() != "mul";
  if (part == Part::wide) {
    if (is_wide) decoder.malformed("a product has at most 64 bits");
    if (type->bits == 16) {
      return type->is_signed ? multiply_wide<int16_t, int32_t>(decoder)
                             : multiply_wide<uint16_t, uint32_t>(decoder);
    }
    return type->is_signed ? multiply_wide<int32_t, int64_t>(decoder)
                           : multiply_wide<uint32_t, uint64_t>(decoder);
  }
  if (adds && uses_carry(decoder)) {
    const Slot product = decoder.scratch(is_wide);
    multiply_add(decoder, multiplier, false, product, decoder.constant(0, is_wide));
    return add_with_carry(decoder, *type, product, addend_of(decoder, is_wide));
  }
  if (part == Part::high && type->bits == 32 && !adds) {
    return compute(decoder, [negative = type->is_signed ? ~0U : 0](uint32_t a, uint32_t b) {
      const uint32_t excess = (-(a >> 31) & b) + (-(b >> 31) & a);
      return static_cast<uint32_t>(uint64_t{a} * b >> 32) - (excess & negative);
    });
  }
  if (part == Part::high) return multiply_rarely(decoder, multiplier);
  return by_width(type->bits, [&]<class T>(T) {
    return adds ? compute(decoder, [](T a, T b, T c) { return a * b + c; })
                : compute(decoder, [](T a, T b) { return a * b; });
  });
}

bool multiply_24(Decoder& decoder) {
  const std::optional<Type> type = take_type_among(decoder, {Type::u32, Type::s32});
  const int part = decoder.take_one_of({"lo", "hi"});
  return type && part >= 0 && multiply_rarely(decoder, {{24, is_signed(*type)}, 16 * part});
}

/// Division by zero gives all ones, as quotient and as remainder.
bool divide(Decoder& decoder) {
  const std::optional<IntegerType> taken = take_integer(decoder);
  const bool wants_rest = decoder.opcode() == "rem";
  if (!taken) return false;
  return by_width(taken->bits, [&]<class T>(T) {
    return compute_each(decoder, [type = *taken, wants_rest](T dividend, T divisor) -> T {
      using Signed = std::make_signed_t<T>;
      const T a = type.extend(dividend);
      const T b = type.extend(divisor);
      if (b == 0) return ~b;
      const T quotient = !type.is_signed ? a / b
                         : b == ~T{0}    ? -a
                                         : static_cast<Signed>(a) / static_cast<Signed>(b);
      return wants_rest ? a - quotient * b : quotient;
    });
  });
}

bool sum_of_difference(Decoder& decoder) {
  const std::optional<IntegerType> taken = take_integer(decoder);
  if (!taken) return false;
  return by_width(taken->bits, [&]<class T>(T) {
    return compute_each(decoder, [type = *taken](T a, T b, T c) {
      return c + (type.key(a) < type.key(b) ? b - a : a - b);
    });
  });
}

bool change_sign(Decoder& decoder) {
  const std::optional<IntegerType> taken = take_integer(decoder);
  if (!taken) return false;
  return by_width(taken->bits, [&]<class T>(T) {
    const T always = decoder.opcode() == "neg" ? 1 : 0;
    return compute(decoder, [always, top = taken->bits - 1](T a) {
      return ((a >> top | always) & 1) != 0 ? -a : a;
    });
  });
}

bool extreme(Decoder& decoder) {
  const std::optional<IntegerType> taken = take_integer(decoder);
  if (!taken) return false;
  const bool is_max = decoder.opcode() == "max";
  if (taken->bits == 32 && decoder.take("relu")) {
    return compute_each(decoder, [=](int32_t a, int32_t b) {
      return std::max(0, is_max ? std::max(a, b) : std::min(a, b));
    });
  }
  return by_width(taken->bits, [&]<class T>(T) {
    return compute(decoder, [type = *taken, flip = is_max ? ~T{0} : 0](T a, T b) {
      return type.key(a ^ flip) < type.key(b ^ flip) ? a : b;
    });
  });
}

const InstructionFamily kIntegers = {
    {"add", add_or_subtract},  {"addc", add_or_subtract}, {"sub", add_or_subtract},
    {"subc", add_or_subtract}, {"mul", multiply},         {"mad", multiply},
    {"madc", multiply},        {"mul24", multiply_24},    {"mad24", multiply_24},
    {"div", divide},           {"rem", divide},           {"sad", sum_of_difference},
    {"abs", change_sign},      {"neg", change_sign},      {"min", extreme},
    {"max", extreme},
};

}  // namespace
}  // namespace kcts::emu::ptx
