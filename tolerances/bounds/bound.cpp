// docs/tolerances.md derives the bounds of sums.
#include "tolerances/bounds/bound.hpp"

#include <algorithm>

namespace kcts {
namespace {

/// No partial sum, in any order, is larger than the positive or the negative terms together.
double largest_partial_sum(const Sum& sum) {
  return std::min(sum.magnitude, (sum.magnitude + std::fabs(sum.total)) / 2);
}

/// Every partial sum is a multiple of the quantum that fits in the stage's significand.
bool is_exact(const Sum& sum, const Stage& stage) {
  const int64_t bits = stage.matrix ? std::min(stage.matrix->alignment_bits, stage.matrix->sum_bits)
                                    : stage.fraction_bits();
  return sum.magnitude <= sum.quantum * power_of_two(static_cast<int>(bits) + 1);
}

/// n - 1 additions, each off by half a unit in the last place of a partial sum. The first form is
/// the classical bound; the second is Jeannerod and Rump's, which holds for any n.
double adder_error(const Sum& sum, const Stage& stage) {
  const auto additions = static_cast<double>(std::min(sum.nonzero, stage.interval) - 1);
  const double relative = additions * power_of_two(-stage.fraction_bits() - 1);
  const double partial = sum.length <= stage.interval ? largest_partial_sum(sum) : sum.magnitude;
  return std::min(relative < 1 ? relative / (1 - relative) * partial : sum.magnitude * relative,
                  relative * sum.magnitude);
}

/// Each product loses less than one aligned unit. Each block aligns up to three more values (CDNA3:
/// its even half, its odd half and the running sum) and rounds its result. An aligned unit is at
/// most 2^-alignment_bits of the interval's magnitude, and those add up to the whole magnitude.
double matrix_error(const Sum& sum, Index interval, const Accumulator& unit) {
  const Index terms = std::min(sum.nonzero, interval);
  const Index blocks = std::min(terms, ceil_div(std::min(sum.length, interval), unit.block) + 1);
  const double relative =
      static_cast<double>(terms + 3 * blocks) *
          power_of_two(-static_cast<int>(unit.alignment_bits)) +
      static_cast<double>(blocks) * power_of_two(-static_cast<int>(unit.sum_bits));
  // Truncation only shrinks terms. Rounding up lets partial sums grow, and their errors with them.
  if (unit.truncates) return std::min(relative * sum.magnitude, largest_partial_sum(sum));
  return std::expm1(relative) * sum.magnitude;
}

/// As matrix_error, for a unit in which zeros take part too, and whose errors have either sign.
double slip_error(const Sum& sum, const Stage& stage, const Accumulator& unit) {
  const Index terms = std::min(sum.length, stage.interval);
  const Index blocks = ceil_div(terms, unit.known ? unit.block : 2) + 1;
  const double relative =
      static_cast<double>(terms + 3 * blocks) * power_of_two(-stage.slip_bits()) +
      static_cast<double>(blocks) *
          power_of_two(unit.known ? -static_cast<int>(unit.sum_bits) : -23);
  // The least normal number may slip to a subnormal one, and be flushed.
  return std::expm1(relative) * sum.magnitude +
         (sum.quantum <= kLeastNormalF32 ? kLeastNormalF32 : 0);
}

/// The most that one operation loses by underflow. GPUs keep the subnormals of f16.
double underflow_of(DType dtype) {
  return dtype == DType::f16 ? power_of_two(-24) : kLeastNormalF32;
}

/// Lets a sum overflow where its terms of one sign, and this error, pass an adder's range.
Bound with_overflow(Bound bound, const Sum& sum, const std::vector<Stage>& stages, double error) {
  double largest = std::numeric_limits<float>::max();
  for (const Stage& stage : stages) {
    if (stage.adder == DType::f16 || stage.adder == DType::bf16) largest = max_finite(stage.adder);
  }
  const double total = std::isfinite(sum.total) ? sum.total : sum.magnitude;
  const bool positive = (sum.magnitude + total) / 2 + error > largest;
  const bool negative = (sum.magnitude - total) / 2 + error > largest;
  const bool unsure = !std::isfinite(sum.total) ? positive : !std::isfinite(sum.scale) && error > 0;
  bound.may_overflow_up = unsure || (sum.scale < 0 ? negative : positive);
  bound.may_overflow_down = unsure || (sum.scale < 0 ? positive : negative);
  return bound;
}

}  // namespace

// A softmax's gradient, whether it is computed as y (g - s) or as y g - y s. With M for the terms'
// magnitude, the products lose u M, the additions what they do in any sum, and the multiplication
// by y loses u times M and those errors. Nothing is lost if every intermediate value fits the type.
Bound bound_with_rounded_products(const Sum& sum, const Stage& stage, const Leeway& leeway) {
  const double u = power_of_two(-stage.fraction_bits() - 1);
  const double tiny = underflow_of(stage.adder);
  const double size = std::fabs(sum.scale);
  const double scale_bit = lowest_bit(sum.scale);
  const bool exact = sum.quantum * std::min(1.0, scale_bit) >= least_normal(stage.adder) &&
                     sum.magnitude * size * u <= sum.quantum * scale_bit;
  double error = 0;
  if (!exact) {
    const auto terms = static_cast<double>(sum.nonzero);
    error = (u + terms * power_of_two(-52)) * sum.magnitude + 2 * terms * tiny;
    Sum inflated = sum;
    inflated.magnitude += 2 * error;
    // The leeway is that of s, so the subtraction comes on top of it.
    const double of_column = std::max(leeway.below, leeway.above);
    error +=
        std::min(adder_error(inflated, stage), of_column + u * (sum.magnitude + error + of_column));
    error += u * (1 + u) * (sum.magnitude + error);
  }
  const bool fits = (sum.magnitude + error) * std::max(size, 1.0) <= max_finite(stage.adder);
  return {sum.value(), exact || size == 0 ? 0 : error * size + 3 * tiny, !fits, !fits};
}

double finishing_error(const Sum& sum) {
  // f32 atomics and some matrix units flush subnormal operands and results to zero.
  const double flushed =
      sum.quantum < kLeastNormalF32 ? 2 * static_cast<double>(sum.nonzero) * kLeastNormalF32 : 0;
  const double relative = sum.scale_roundings * power_of_two(-24);
  return flushed * std::fabs(sum.scale) + sum.underflow + sum.bias_error +
         relative / (1 - relative) * std::fabs(sum.scaled());
}

double underflow_error(const Sum& sum, const Stage& stage) {
  if (!sum.rounds_products) return finishing_error(sum);
  return (2 * static_cast<double>(sum.nonzero) * std::fabs(sum.scale) + 3) *
         underflow_of(stage.adder);
}

Bound bound_for(const Sum& sum, const std::vector<Stage>& stages, const Leeway& leeway) {
  const double scale = std::fabs(sum.scale) * (1 + sum.scale_roundings * power_of_two(-23));
  const double below = (sum.scale < 0 ? leeway.above : leeway.below) * scale;
  const double above = (sum.scale < 0 ? leeway.below : leeway.above) * scale;
  return with_overflow({sum.value(), below + finishing_error(sum), false, false, above - below},
                       sum, stages, std::max(leeway.below, leeway.above));
}

Bound bound_for(const Sum& sum, const std::vector<Stage>& stages) {
  if (sum.length == 0) return {0, 0, false, false};
  if (sum.rounds_products) return bound_with_rounded_products(sum, stages.back());
  double error = 0;
  bool slipped = false;  // so that the partial sums are no longer multiples of the quantum
  for (const Stage& stage : stages) {
    const bool fits = !slipped && is_exact(sum, stage);
    if (sum.nonzero == 0 || (fits && !stage.slips())) continue;
    // A later stage adds what earlier ones got wrong too, so its sums are not the exact ones.
    Sum inflated = sum;
    inflated.magnitude += 2 * error;
    if (!stage.matrix) {
      error += adder_error(inflated, stage);
      continue;
    }
    slipped |= stage.slips();
    error += std::max(fits ? 0 : matrix_error(inflated, stage.interval, *stage.matrix),
                      stage.slips() ? slip_error(inflated, stage, *stage.matrix) : 0);
  }
  // The reference's own f64 additions are not exact for wide operands.
  if (error > 0) error += static_cast<double>(sum.nonzero) * power_of_two(-52) * sum.magnitude;

  const double growth = 1 + sum.scale_roundings * power_of_two(-23);
  const double scaled = error * std::fabs(sum.scale) * growth + finishing_error(sum);
  return with_overflow({sum.value(), scaled, false, false}, sum, stages, error);
}

// An element of a softmax is exp(-g) / S, where g is its gap below the largest input and S is the
// column's sum of exp(-g). Errors are counted in logarithms, so that they add.
//
// The argument of exp is off by per_gap * g. As per_gap < 0.01, that moves a term by at most
// per_gap * g * exp(-0.99 g), whose sum is per_gap * share.spread. This covers a one-pass kernel
// too, as the arguments of its rescalings add up to the gap. The additions lose Jeannerod and
// Rump's (n - 1) u in any order, and nothing if every term is 1. The interval is lopsided, so an
// output of zeros fails even where (n - 1) u exceeds 1.
Bound bound_for(const Share& share, const std::vector<Stage>& stages, const Leeway& leeway) {
  const double exact = share.value;
  if (std::isnan(exact) || std::isinf(share.gap)) return {exact, 0, false, false};
  const Stage& stage = stages.back();
  const double tiny = underflow_of(stage.adder);
  // Errors of logarithms: a rounding multiplies by between exp(-u) and exp(u).
  constexpr double kV = power_of_two(-24);
  const double roundoff = power_of_two(-stage.fraction_bits() - 1);
  const double u = roundoff * (1 + roundoff);
  const double per_gap = u + 3 * kV;       // the subtraction, and the change to base 2
  const double of_exp = u + 4 * kV;        // two units in f32's last place, and a rounding
  const double of_ratio = 2 * u + 5 * kV;  // a reciprocal as good as that, and a product
  const auto terms = static_cast<double>(share.length);
  const auto lesser = static_cast<double>(share.lesser);
  // A one-pass kernel rescales its sum in f32 each time that its running maximum rises.
  const double drift = std::exp(of_exp + 5 * kV * lesser);
  const double adding = lesser == 0 && terms * roundoff <= 1 ? 0 : (terms - 1) * roundoff;
  const double moved = per_gap * share.spread + 2 * terms * tiny;
  const double most_total =
      (share.total + moved + std::min((share.total + moved) * adding, leeway.above)) * drift;
  // The largest input's term is 1, and no addition of another makes a sum smaller.
  const double least_total =
      std::max(
          share.total - moved - std::min(std::max(share.total - moved, 0.0) * adding, leeway.below),
          1.0) /
      drift;

  const double slack = per_gap * share.gap + of_exp + of_ratio;
  const double high = (std::exp(slack - share.gap) + 2 * tiny) / least_total + kLeastNormalF32;
  double low = (std::exp(-slack - share.gap) - 2 * tiny) / most_total - kLeastNormalF32;
  // The total may overflow f16, or its reciprocal underflow.
  if (low < 0 || most_total * least_normal(stage.adder) > 1) low = 0;
  const double below = std::max(exact - low, 0.0);
  return {exact, below, false, false, high - exact - below};
}

bool Bound::accepts(DType dtype, double got) const {
  if (std::isnan(exact)) return std::isnan(got);
  if (std::isnan(got)) return may_overflow_up && may_overflow_down;
  if (std::isinf(exact)) return got == exact;
  if (std::isinf(got) && (got > 0 ? may_overflow_up : may_overflow_down)) return true;
  if (got >= exact - error && got <= exact + error_above() && std::isfinite(got)) return true;
  // Rounding is monotonic, so the ends of the interval round to the ends of what is allowed.
  return got >= round_to(dtype, exact - error) && got <= round_to(dtype, exact + error_above());
}

double error_before_rounding(DType dtype, Bits got, double exact) {
  const double value = decode(dtype, got);
  if (!std::isfinite(value) || !std::isfinite(exact) || value == exact) return 0;
  const Format& format = format_of(dtype);
  const Bits code = got & format.magnitude_mask();
  const bool outward = value == 0 || (exact > value) == (value > 0);
  const Bits neighbour = outward && code < format.largest_finite() ? code + 1 : code - 1;
  const double half_step = std::fabs(decode(dtype, neighbour) - std::fabs(value)) / 2;
  return std::copysign(std::max(std::fabs(value - exact) - half_step, 0.0), value - exact);
}

}  // namespace kcts
