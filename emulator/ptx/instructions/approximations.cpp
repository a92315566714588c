// The approximate instructions: the special function unit, and the scaling that ptxas puts around
// it for the numbers that it would flush.
#include "emulator/isa/nvidia_interpolator.hpp"
#include "emulator/ptx/instructions/scalar.hpp"
#include "emulator/ptx/routine_builder.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr float kLift = 0x1p24F;

bool is_tiny(float x) { return std::abs(x) < std::numeric_limits<float>::min(); }
bool is_huge(float x) { return std::abs(x) > 0x1p126F; }

/// The only statement that may write a register, if there is just one.
const Statement* sole_writer(const Decoder& decoder, uint32_t index) {
  const Statement* writer = nullptr;
  int count = 0;
  for (const Statement& statement : decoder.builder.routine.function->body) {
    if (statement.operands.empty()) continue;
    for_each_scalar(statement.operands[0], [&](const Operand& written) {
      if (written.form != Operand::Form::reg || written.index != index) return;
      writer = &statement;
      ++count;
    });
  }
  return count == 1 ? writer : nullptr;
}

/// Whether an operand is a number, or a copy of one. ptxas evaluates a function of such an operand
/// itself, more accurately than the unit would.
bool is_constant(const Decoder& decoder, size_t index) {
  constexpr int kMostCopies = 8;
  const Operand* operand = &decoder.operand(index);
  for (int copies = 0; operand->form == Operand::Form::reg && copies < kMostCopies; ++copies) {
    const Statement* writer = sole_writer(decoder, operand->index);
    if (writer == nullptr || writer->opcode() != "mov" || writer->guard ||
        writer->operands.size() != 2)
      return false;
    operand = &writer->operands[1];
  }
  return operand->form == Operand::Form::f32 || operand->form == Operand::Form::f64 ||
         operand->form == Operand::Form::integer;
}

void note_approximation(Decoder& decoder) {
  decoder.emit([](Warp& warp) { warp.machine.used_approximation = true; });
}

using Function = float (*)(float);

bool apply(Decoder& decoder, Function function) {
  return compute_each(decoder, [=](float x) { return canonical(function(x)); });
}

bool take_approximate(Decoder& decoder, Type type) {
  return decoder.has("approx") && take_type_among(decoder, {type}) && decoder.take("approx");
}

bool on_float(Decoder& decoder, Function flushing, Function keeping) {
  if (!take_approximate(decoder, Type::f32)) return false;
  if (is_constant(decoder, 1)) note_approximation(decoder);
  return apply(decoder, decoder.take("ftz") ? flushing : keeping);
}

bool on_double(Decoder& decoder, double (*function)(double)) {
  return compute_each(decoder, [=](double x) { return function(x); });
}

/// In f32, as a function of one half or of each.
bool on_halves(Decoder& decoder, Function function, Rounding rounding) {
  const Type type = decoder.take_type();
  return compute_each(decoder, [=, spec = spec_of(type)](uint32_t bits) {
    const auto one = [&](uint32_t half) {
      const float result = function(decode(half, spec));
      const bool overflows = result > decode(spec.largest, spec);
      return overflows ? spec.infinity : encode(result, spec, rounding);
    };
    return one(bits) | (is_half_pair(type) ? one(bits >> 16) << 16 : 0);
  });
}

bool has_halves(const Decoder& decoder) { return is_half(decoder.next_type().value_or(Type::f32)); }

float rounded_reciprocal(float x) { return flushed(1 / flushed(x)); }

/// The unit's, or the one that ptxas puts in its place.
Function reciprocal_of(const Decoder& decoder, size_t index) {
  return is_constant(decoder, index) ? rounded_reciprocal : nvidia::reciprocal;
}

bool reciprocal(Decoder& decoder) {
  if (take_approximate(decoder, Type::f64))
    return decoder.take("ftz") && on_double(decoder, nvidia::coarse_reciprocal);
  if (!take_approximate(decoder, Type::f32)) return false;
  const Function invert = reciprocal_of(decoder, 1);
  if (decoder.take("ftz")) return apply(decoder, invert);
  return compute_each(decoder, [=](float x) {
    const float scale = is_huge(x) ? 0.25F : is_tiny(x) ? kLift : 1;
    return canonical(invert(x * scale) * scale);
  });
}

bool divide(Decoder& decoder) {
  const int form = decoder.take_one_of({"approx", "full"});
  if (form < 0 || !take_type_among(decoder, {Type::f32})) return false;
  const bool is_full = form == 1;
  const bool flushes = decoder.take("ftz");
  if (!flushes) {
    const auto by = [&](auto invert) {
      return compute(decoder, [=, of_huge = is_full ? 0.25F : 1](
                                  float a, float b) __attribute__((always_inline)) {
        const float scale = is_huge(b) ? of_huge : is_tiny(b) ? kLift : 1;
        return canonical(a * scale * invert(b * scale));
      });
    };
    return is_constant(decoder, 2) ? by([](float x) { return rounded_reciprocal(x); })
                                   : by([](float x) __attribute__((always_inline)) {
                                       return nvidia::in_lanes::reciprocal(x);
                                     });
  }
  const auto times = [least = least_rounding_to_normal(kF32)](double a, double b) {
    return static_cast<float>(flushed(a * b, least));
  };
  return compute_each(decoder, [=, invert = reciprocal_of(decoder, 2)](float a, float b) {
    const float scale = is_full && is_huge(b) ? 0.25F : 1;
    return canonical(times(times(a, scale), invert(b * scale)));
  });
}

bool root(Decoder& decoder) {
  return on_float(decoder, nvidia::root, [](float x) {
    return is_tiny(x) ? nvidia::root(x * kLift) * 0x1p-12F : nvidia::root(x);
  });
}

/// One step of Halley's method from the unit's estimate.
double refined_reciprocal_root(double x) {
  if (std::isnan(x)) return x + x;
  if (x < 0) return from_lane<double>(0xFFF8000000000000);
  if (x == 0 || std::isinf(x)) return 1 / x;
  const bool is_subnormal = x < std::numeric_limits<double>::min();
  const double normal = is_subnormal ? x * 0x1p54 : x;
  const double estimate = nvidia::coarse_reciprocal_root(normal);
  const double error = std::fma(normal, -(estimate * estimate), 1);
  const double result = std::fma(std::fma(error, 0.375, 0.5), estimate * error, estimate);
  return is_subnormal ? result * 0x1p27 : result;
}

bool reciprocal_root(Decoder& decoder) {
  if (take_approximate(decoder, Type::f64))
    return on_double(
        decoder, decoder.take("ftz") ? nvidia::coarse_reciprocal_root : refined_reciprocal_root);
  return on_float(decoder, nvidia::reciprocal_root, [](float x) {
    return is_tiny(x) ? nvidia::reciprocal_root(x * kLift) * 0x1p12F : nvidia::reciprocal_root(x);
  });
}

bool power_of_two(Decoder& decoder) {
  if (has_halves(decoder)) {
    // bf16 always flushes, and f16 never does.
    const bool is_bf16 = decoder.has("bf16") || decoder.has("bf16x2");
    return decoder.take("approx") && decoder.take("ftz") == is_bf16 &&
           on_halves(decoder, nvidia::power_of_two, Rounding::zero);
  }
  if (!take_approximate(decoder, Type::f32)) return false;
  if (is_constant(decoder, 1)) note_approximation(decoder);
  // Below `least`, it is the square of a power that the unit does not flush.
  const float least = decoder.take("ftz") ? -std::numeric_limits<float>::infinity() : -126;
  return compute(decoder, [=](float x) __attribute__((always_inline)) {
    const float result = nvidia::in_lanes::power_of_two(x * (x < least ? 0.5F : 1));
    return canonical(result * (x < least ? result : 1));
  });
}

bool logarithm(Decoder& decoder) {
  return on_float(decoder, nvidia::logarithm, [](float x) {
    return is_tiny(x) ? nvidia::logarithm(x * kLift) - 24 : nvidia::logarithm(x);
  });
}

bool sine(Decoder& decoder) { return on_float(decoder, nvidia::sine, nvidia::sine); }
bool cosine(Decoder& decoder) { return on_float(decoder, nvidia::cosine, nvidia::cosine); }

/// The only function that is not the GPU's own, but the true one, rounded.
bool hyperbolic_tangent(Decoder& decoder) {
  if (!decoder.take("approx")) return false;
  note_approximation(decoder);
  const Function function = [](float x) { return static_cast<float>(std::tanh(double{x})); };
  if (has_halves(decoder)) return on_halves(decoder, function, Rounding::nearest);
  return take_type_among(decoder, {Type::f32}) && apply(decoder, function);
}

const InstructionFamily kApproximations = {
    {"rcp", reciprocal},          {"div", divide},    {"sqrt", root}, {"rsqrt", reciprocal_root},
    {"ex2", power_of_two},        {"lg2", logarithm}, {"sin", sine},  {"cos", cosine},
    {"tanh", hyperbolic_tangent},
};

}  // namespace
}  // namespace kcts::emu::ptx
