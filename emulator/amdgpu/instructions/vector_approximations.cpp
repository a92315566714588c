// The chip's results are within an ulp of these, or for f64 within 2^29 ulps. They ignore MODE's
// rounding, and but for sines they flush f32's subnormals in every mode.
#include <numbers>

#include "emulator/amdgpu/instructions/exact_sequences.hpp"
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

void approximate(Decoder& decoder, LaneLoop loop) {
  if (!is_in_exact_sequence(decoder)) {
    decoder.emit([](Wavefront& wave) {
      if (wave.active != 0) wave.machine.used_approximation = true;
    });
  }
  loop.rounding = Rounding::nearest;
  apply(decoder, loop);
}

/// `function`, on f32 or on f16 as f32.
template <class Function>
auto on_floats(const Decoder& decoder, Function function) {
  // FP16_OVFL also limits the infinity that a finite source gives, so that must stay finite here.
  const float most = ends_with(decoder, "f16") ? std::numeric_limits<float>::max()
                                               : std::numeric_limits<float>::infinity();
  return [=](Mode mode, float x) __attribute__((always_inline)) {
    const float result = flushed(function(flushed(x)));
    const float limit = std::max(most, std::abs(x));
    return with_nan(mode, std::abs(result) > limit ? std::copysign(limit, result) : result, x);
  };
}

template <class Function>
void on_any_type(Decoder& decoder, Function function) {
  if (!ends_with(decoder, "f64"))
    return approximate(decoder, all_lanes(on_floats(decoder, function)));
  approximate(decoder,
              each_lane([=](Mode mode, double x) { return with_nan(mode, function(x), x); }));
}

/// The library's function is not vectorised. This series is within 2^-31 of the power.
[[gnu::always_inline]] inline float power_of_two(float x) {
  constexpr double kShifter = 0x1.8p52 + 1023;  // a sum's low bits are then the power's exponent
  const double limited = pick(std::abs(x) > 200, std::copysign(200.0F, x), x);
  const double shifted = limited + kShifter;
  const double rest = (limited - (shifted - kShifter)) * std::numbers::ln2;
  double series = 1;
#pragma GCC unroll 8
  for (int term = 8; term > 0; --term) series = 1 + series * (rest * (1.0 / term));
  return static_cast<float>(series * std::bit_cast<double>(std::bit_cast<U64>(shifted) << 52));
}

void exponential(Decoder& decoder) {
  approximate(decoder, all_lanes(on_floats(decoder, [](float x) __attribute__((always_inline)) {
                return power_of_two(x);
              })));
}

void logarithm(Decoder& decoder) {
  approximate(decoder, each_lane(on_floats(decoder, [](float x) { return std::log2(x); })));
}

/// The angle is in turns. Folding it into a quarter of one is exact, so a zero comes out as +0.
void sine_or_cosine(Decoder& decoder) {
  approximate(decoder, each_lane([is_sine = mentions(decoder, "sin")](Mode mode, float x) {
                if (is_sine && x == 0) return x;
                const double turns = x - std::nearbyint(x);
                const double folded = !is_sine                 ? 0.25 - std::abs(turns)
                                      : std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns
                                                               : turns;
                return with_nan(mode, static_cast<float>(std::sin(2 * std::numbers::pi * folded)),
                                x);
              }));
}

const InstructionFamily kFamily = {
    {"v_rcp_*", [](Decoder& d) { on_any_type(d, [](auto x) { return 1 / x; }); }},
    {"v_sqrt_*", [](Decoder& d) { on_any_type(d, [](auto x) { return std::sqrt(x); }); }},
    {"v_rsq_*",
     [](Decoder& d) {
       on_any_type(d, []<class Float>(Float x) -> Float { return 1 / std::sqrt(double{x}); });
     }},
    {"v_exp_f16 v_exp_f32", exponential},
    {"v_log_f16 v_log_f32", logarithm},
    {"v_sin_* v_cos_*", sine_or_cosine},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
