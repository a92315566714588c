#include "emulator/isa/nvidia_functions.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "emulator/isa/nvidia_interpolator.hpp"

namespace kcts::emu::nvidia {
namespace {

using in_lanes::interpolate;
using in_lanes::kFractionMask;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::bit_cast<float>(0x7FFFFFFF);
constexpr float kLeastNormal = std::numeric_limits<float>::min();

double scaled(double value, int exponent) {
  return value * std::bit_cast<double>(int64_t{1023 + exponent} << 52);
}

float truncated(double value) {
  const auto kept = std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 29 << 29);
  return static_cast<float>(std::abs(value) < kLeastNormal ? value * 0 : kept);
}

/// A normal number's magnitude.
struct Parts {
  explicit Parts(double x)
      : exponent(static_cast<int>(std::bit_cast<uint64_t>(x) >> 52 & 0x7FF) - 1023),
        fraction(std::bit_cast<uint64_t>(x) >> 29 & kFractionMask) {}

  /// Where the roots' tables, which span two binades, have it.
  [[nodiscard]] uint32_t position() const { return (exponent & 1) << 23 | fraction; }

  int exponent;
  uint32_t fraction;
};

/// The unit's own result, before it is cut to a format whose least normal number is `least`.
double wide_reciprocal(double x, double least) {
  if (std::abs(x) < least) return std::copysign(kInfinity, x);
  if (std::abs(x) > 1 / least) return std::copysign(0.0, x);
  const Parts parts(x);
  const double mantissa = scaled(interpolate<kReciprocal>(parts.fraction << 1), -41);
  return std::copysign(mantissa * scaled(1, -parts.exponent), x);
}

double wide_reciprocal_root(double x, double least) {
  if (std::abs(x) < least) return std::copysign(kInfinity, x);
  if (x < 0) return kNan;
  if (std::isinf(x)) return 0;
  const Parts parts(x);
  const int half = parts.exponent >> 1;
  if (parts.position() == 0) return scaled(1, -half);
  return scaled(interpolate<kReciprocalRoot>(parts.position()), -41 - half);
}

double high_word(double x) { return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 32 << 32); }

double coarse(double (*function)(double, double), double x) {
  const double result =
      std::isnan(high_word(x)) ? x : function(high_word(x), std::numeric_limits<double>::min());
  return high_word(std::isnan(result) ? kNan : result);
}

/// `angle` counts quadrants, and has 23 fraction bits.
float sine_of(uint32_t angle) {
  const uint32_t mirrored = (angle >> 23 & 1) != 0 ? ~angle : angle;
  const float size = truncated(scaled(interpolate<kSine>(mirrored & kFractionMask), -41));
  return (angle >> 24 & 1) != 0 ? -size : size;
}

uint32_t quadrants(float radians) {
  constexpr double kTurnsPerRadian = std::numbers::inv_pi_v<float> / 2;
  const float turns = truncated(std::abs(radians) * kTurnsPerRadian);
  return turns < 0x1p24F ? static_cast<int64_t>(turns * 0x1p25F) : 0;
}

}  // namespace

float reciprocal(float x) { return in_lanes::reciprocal(x); }

float reciprocal_root(float x) {
  return std::isnan(x) ? kNan : truncated(wide_reciprocal_root(x, kLeastNormal));
}

double coarse_reciprocal(double x) { return coarse(wide_reciprocal, x); }

double coarse_reciprocal_root(double x) { return coarse(wide_reciprocal_root, x); }

float root(float x) {
  if (std::abs(x) < kLeastNormal) return std::copysign(0.0F, x);
  if (std::isnan(x) || x < 0) return kNan;
  if (std::isinf(x)) return x;
  const Parts parts(x);
  return truncated(scaled(interpolate<kRoot>(parts.position()), (parts.exponent >> 1) - 41));
}

float power_of_two(float x) { return in_lanes::power_of_two(x); }

float logarithm(float x) {
  if (std::abs(x) < kLeastNormal) return -kInfinity;
  if (std::isnan(x) || x < 0) return kNan;
  if (std::isinf(x)) return x;
  if (x == 1) return 0;
  const Parts parts(x);
  const int64_t sum = (int64_t{parts.exponent} << 36) +
                      (static_cast<int64_t>(interpolate<kLogarithm>(parts.fraction)) >> 5);
  return truncated(scaled(static_cast<double>(sum < 0 ? -~sum : sum), -36));
}

float sine(float radians) {
  if (!std::isfinite(radians)) return kNan;
  const float result = sine_of(quadrants(radians));
  return std::signbit(radians) ? -result : result;
}

float cosine(float radians) {
  return std::isfinite(radians) ? sine_of(quadrants(radians) + (1U << 23)) : kNan;
}

}  // namespace kcts::emu::nvidia
