// The instructions that need only the bits of a float, whatever its width.
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

std::optional<Type> take_float(Decoder& decoder) {
  return take_type_among(decoder,
                         {Type::f16, Type::f16x2, Type::bf16, Type::bf16x2, Type::f32, Type::f64});
}

bool change_sign(Decoder& decoder) {
  const std::optional<Type> type = take_float(decoder);
  if (!type) return false;
  return by_width(bits_of(*type), [&]<class T>(T) {
    require_operands(decoder, 2);
    const FloatType<T> in(*type, decoder.take("ftz"));
    const auto formula = [in, flip = decoder.opcode() == "neg" ? in.sign : 0](T a) {
      return in.is_nan(a) ? in.quiet(a) : in.magnitude(in.flush(a)) | (~a & flip);
    };
    const Slot source = decoder.source<T>(decoder.operand(1));
    on_elements<T>(decoder, *type, decoder.destination<T>(decoder.operand(0)), formula, source);
    return true;
  });
}

bool copy_sign(Decoder& decoder) {
  const std::optional<Type> type = take_type_among(decoder, {Type::f32, Type::f64});
  if (!type) return false;
  return by_width(bits_of(*type), [&]<class T>(T) {
    constexpr T kMagnitude = ~T{0} >> 1;
    return compute(decoder, [](T a, T b) { return (a & ~kMagnitude) | (b & kMagnitude); });
  });
}

/// The lesser or greater, for which -0 is less than +0.
template <class T>
struct Extreme {
  FloatType<T> in;
  T reversed;     // all ones for max
  T kept_sign;    // 0 with .abs
  T xored_sign;   // 0 without .xorsign
  T spreads_nan;  // all ones with .NaN

  T operator()(T left, T right) const {
    const T a = in.flush(left) & (kept_sign | (in.sign - 1));
    const T b = in.flush(right) & (kept_sign | (in.sign - 1));
    const auto key = [&](T x) -> std::make_signed_t<T> {
      return ((x & in.sign) != 0 ? ~in.magnitude(x) : x) ^ reversed;
    };
    const T ordered = key(a) < key(b) ? a : b;
    const T chosen = in.is_nan(a) ? b : in.is_nan(b) ? a : ordered;
    const T worst = std::max(in.magnitude(a) & spreads_nan, in.magnitude(b) & spreads_nan);
    const bool is_nan = std::max(worst, in.magnitude(chosen)) > in.infinity;
    return is_nan ? in.quiet(chosen) : chosen | ((left ^ right) & xored_sign);
  }
};

bool extreme(Decoder& decoder) {
  const std::optional<Type> type = take_float(decoder);
  if (!type) return false;
  return by_width(bits_of(*type), [&]<class T>(T) {
    const FloatType<T> in(*type, decoder.take("ftz"));
    const Extreme<T> formula{
        in, decoder.opcode() == "max" ? ~T{0} : 0, decoder.take("abs") ? 0 : in.sign,
        decoder.take("xorsign") ? in.sign : 0, decoder.take("NaN") ? ~T{0} : 0};
    const bool has_three = type == Type::f32 && decoder.operand_count() == 4;
    require_operands(decoder, has_three ? 4 : 3);
    const auto source = [&](size_t index) { return decoder.source<T>(decoder.operand(index)); };
    const Slot result = decoder.destination<T>(decoder.operand(0));
    const Slot of_two = has_three ? decoder.scratch(false) : result;
    on_elements<T>(decoder, *type, of_two, formula, source(1), source(2));
    if (has_three) {
      decoder.require_target(100);
      on_elements<T>(decoder, *type, result, formula, of_two, source(3));
    }
    return true;
  });
}

const InstructionFamily kSignsAndExtremes = {{"abs", change_sign},
                                             {"neg", change_sign},
                                             {"copysign", copy_sign},
                                             {"min", extreme},
                                             {"max", extreme}};

}  // namespace
}  // namespace kcts::emu::ptx
