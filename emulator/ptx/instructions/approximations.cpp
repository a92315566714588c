// The approximate instructions: the special function unit, and the scaling that ptxas puts around
// it for the numbers that it would flush.
#include <numbers>

#include "emulator/isa/nvidia_functions.hpp"
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

using minifloat::float_of;

constexpr float kLift = 0x1p24F;

bool is_tiny(float x) { return std::abs(x) < std::numeric_limits<float>::min(); }
bool is_huge(float x) { return std::abs(x) > 0x1p126F; }

using Function = float (*)(float);

bool apply(Decoder& decoder, Function function) {
  return compute_each(decoder, [=](float x) { return canonical(function(x)); });
}

bool take_approximate(Decoder& decoder, Type type) {
  return decoder.has("approx") && take_type_among(decoder, {type}) && decoder.take("approx");
}

bool on_float(Decoder& decoder, Function flushing, Function keeping) {
  return take_approximate(decoder, Type::f32) &&
         apply(decoder, decoder.take("ftz") ? flushing : keeping);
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

bool reciprocal(Decoder& decoder) {
  if (take_approximate(decoder, Type::f64))
    return decoder.take("ftz") && on_double(decoder, nvidia::coarse_reciprocal);
  return on_float(decoder, nvidia::reciprocal, [](float x) {
    const float scale = is_huge(x) ? 0.25F : is_tiny(x) ? kLift : 1;
    return nvidia::reciprocal(x * scale) * scale;
  });
}

bool divide(Decoder& decoder) {
  const int form = decoder.take_one_of({"approx", "full"});
  if (form < 0 || !take_type_among(decoder, {Type::f32})) return false;
  const bool is_full = form == 1;
  const bool flushes = decoder.take("ftz");
  const auto times = [least = flushes ? least_rounding_to_normal(kF32) : 0](double a, double b) {
    return static_cast<float>(flushed(a * b, least));
  };
  return compute_each(decoder, [=](float a, float b) {
    const float scale = is_full && is_huge(b) ? 0.25F : !flushes && is_tiny(b) ? kLift : 1;
    return canonical(times(times(a, scale), nvidia::reciprocal(b * scale)));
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
  return on_float(decoder, nvidia::power_of_two, [](float x) {
    const float result = nvidia::power_of_two(x < -126 ? x / 2 : x);
    return x < -126 ? result * result : result;
  });
}

bool logarithm(Decoder& decoder) {
  return on_float(decoder, nvidia::logarithm, [](float x) {
    return is_tiny(x) ? nvidia::logarithm(x * kLift) - 24 : nvidia::logarithm(x);
  });
}

float in_turns(float radians) {
  constexpr double kTurnsPerRadian = std::numbers::inv_pi_v<float> / 2;
  return float_of(encode(radians * kTurnsPerRadian, kF32, Rounding::zero));
}

bool sine_or_cosine(Decoder& decoder) {
  const Function sine = [](float x) { return nvidia::sine(in_turns(x)); };
  const Function cosine = [](float x) { return nvidia::cosine(in_turns(x)); };
  const Function function = decoder.opcode() == "sin" ? sine : cosine;
  return on_float(decoder, function, function);
}

/// The only function that is not the GPU's own, but the true one, rounded.
bool hyperbolic_tangent(Decoder& decoder) {
  if (!decoder.take("approx")) return false;
  decoder.emit([](Warp& warp) { warp.machine.used_approximation = true; });
  const Function function = [](float x) { return static_cast<float>(std::tanh(double{x})); };
  if (has_halves(decoder)) return on_halves(decoder, function, Rounding::nearest);
  return take_type_among(decoder, {Type::f32}) && apply(decoder, function);
}

const InstructionFamily kApproximations = {
    {"rcp", reciprocal},        {"div", divide},         {"sqrt", root},
    {"rsqrt", reciprocal_root}, {"ex2", power_of_two},   {"lg2", logarithm},
    {"sin", sine_or_cosine},    {"cos", sine_or_cosine}, {"tanh", hyperbolic_tangent},
};

}  // namespace
}  // namespace kcts::emu::ptx
