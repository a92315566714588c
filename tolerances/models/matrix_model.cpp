#include "tolerances/models/matrix_model.hpp"

#include <algorithm>
#include <cmath>

namespace kcts {
namespace {

constexpr int kOfZero = -1000;  // a zero takes no part in finding the largest exponent
constexpr int kLeastOfSum = -126;
constexpr int kBelowAll = -300;  // the exponent of any product
constexpr int kExtraBits = 7;
constexpr int kRdnaExtraBits = 2;  // where the running sum is the largest term

int exponent_of(float value, int least) {
  return std::max(static_cast<int>(std::bit_cast<uint32_t>(value) >> 23 & 0xFF) - 127, least);
}

/// floor(steps / 2^shift)
__int128_t lowered(__int128_t steps, int shift) { return steps >> std::min(shift, 120); }

/// steps x 2^exponent. Whatever lies below f64's precision is kept as one sticky bit.
double value_of(__int128_t steps, int exponent) {
  __uint128_t size = steps < 0 ? -steps : steps;
  for (; size >> 53 != 0; ++exponent) size = size >> 1 | (size & 1);
  const double magnitude = static_cast<double>(static_cast<int64_t>(size)) * power_of_two(exponent);
  return steps < 0 ? -magnitude : magnitude;
}

/// `value`, with `sum_bits` of fraction at any exponent.
double shortened(double value, const Accumulator& unit) {
  const auto raw = std::bit_cast<uint64_t>(value);
  const uint64_t lost = (uint64_t{1} << (52 - std::min<int64_t>(unit.sum_bits, 23))) - 1;
  const uint64_t nudge =
      unit.truncates ? 0 : lost / 2 + static_cast<uint64_t>((raw & (lost + 1)) != 0);
  return std::bit_cast<double>((raw + nudge) & ~lost);
}

float normalised(__int128_t steps, int exponent, const Accumulator& unit) {
  return static_cast<float>(shortened(value_of(steps, exponent), unit));
}

}  // namespace

UnitLine::UnitLine(std::vector<float> values, DType dtype, const Accumulator& unit)
    : values_(std::move(values)) {
  const int least = format_of(dtype).least_exponent();
  exponents_.reserve(values_.size());
  for (float& value : values_) {
    if (unit.flushes(dtype == DType::bf16) && std::fabs(value) < power_of_two(least))
      value = std::copysign(0.0F, value);
    is_finite_ &= std::isfinite(value);
    exponents_.push_back(static_cast<int16_t>(value == 0 ? kOfZero : exponent_of(value, least)));
  }
}

int UnitLine::top_exponent(const UnitLine& other, Slice terms, int least) const {
  for (Index k = terms.first; k < terms.at(terms.count); k += terms.step)
    least = std::max(least, exponents_[k] + other.exponents_[k]);
  return least;
}

UnitLine::Aligned UnitLine::align(const UnitLine& other, Slice terms, int least_exponent,
                                  int bits) const {
  const Index end = terms.at(terms.count);
  const int top = top_exponent(other, terms, least_exponent);
  const double per_step = power_of_two(bits - top);
  __int128_t steps = 0;
  for (Index k = terms.first; k < end; k += terms.step) {
    steps += static_cast<int64_t>(per_step * values_[k] * other.values_[k]);
  }
  return {steps, top};
}

float UnitLine::add_floored(const UnitLine& other, Slice terms, float sum,
                            const Accumulator& unit) const {
  const auto bits = static_cast<int>(unit.alignment_bits);
  const int top = top_exponent(other, terms, exponent_of(sum, kLeastOfSum) - kRdnaExtraBits);
  const double of_sum = sum * power_of_two(bits - top);
  // A sum with no bit left vanishes, unless the steps are as fine as f32's subnormals.
  const bool vanishes = std::fabs(of_sum) < 1 && top - bits > kLeastOfSum;
  __int128_t steps = vanishes ? 0 : static_cast<int64_t>(std::floor(of_sum));
  const Index first_half = std::min((unit.block + 1) / 2, terms.count);
  for (const Slice half : {Slice{terms.first, first_half},
                           Slice{terms.first + first_half, terms.count - first_half}}) {
    const int own_top = top_exponent(other, half, kBelowAll);
    const double per_step = power_of_two(bits - own_top);
    __int128_t own = 0;
    for (Index k = half.first; k < half.first + half.count; ++k)
      own += static_cast<int64_t>(std::floor(per_step * values_[k] * other.values_[k]));
    steps += lowered(own, top - own_top);
  }
  // A subnormal result is rounded once, by the conversion. No zero is negative.
  const double total = value_of(steps, top - bits);
  const bool is_subnormal = std::fabs(total) < power_of_two(kLeastOfSum);
  return static_cast<float>(is_subnormal ? total : shortened(total, unit)) + 0.0F;
}

float UnitLine::add_complemented(const UnitLine& other, Slice terms, float sum,
                                 const Accumulator& unit) const {
  const auto bits = static_cast<int>(unit.alignment_bits);
  const double size = std::isnormal(sum) ? std::fabs(sum) : 0;
  const int top = top_exponent(
      other, terms, size == 0 ? kBelowAll : exponent_of(sum, kLeastOfSum) - kRdnaExtraBits);
  if (top == kBelowAll) return 0;
  const double per_step = power_of_two(bits - top);
  // Steps are counted in the direction of the sum. A short block is filled with +0.
  __int128_t steps = static_cast<int64_t>(size * per_step);
  for (Index i = 0; i < unit.block; ++i) {
    const Index k = terms.first + i;
    const double product = i < terms.count ? double{values_[k]} * other.values_[k] : 0;
    const auto count = static_cast<int64_t>(std::fabs(product) * per_step);
    steps += std::signbit(product) == std::signbit(sum) ? count : -count - 1;
  }
  const double total = shortened(value_of(std::signbit(sum) ? -steps : steps, top - bits), unit);
  return std::fabs(total) < power_of_two(kLeastOfSum) ? 0 : static_cast<float>(total);
}

float UnitLine::add_block(const UnitLine& other, Slice terms, float sum,
                          const Accumulator& unit) const {
  if (unit.block == 1 && unit.adds_in_f32())
    return std::fma(values_[terms.first], other.values_[terms.first], sum);
  if (!is_finite_ || !other.is_finite_ || !std::isfinite(sum)) {
    double plain = sum;
    for (Index k = terms.first; k < terms.first + terms.count; ++k)
      plain += double{values_[k]} * other.values_[k];
    if (!std::isfinite(plain)) return static_cast<float>(plain);
  }
  if (unit.order == Accumulator::Order::floored) return add_floored(other, terms, sum, unit);
  if (unit.order == Accumulator::Order::complemented)
    return add_complemented(other, terms, sum, unit);
  const auto bits = static_cast<int>(unit.alignment_bits);
  const int of_sum = exponent_of(sum, kLeastOfSum);
  if (unit.order == Accumulator::Order::together) {
    const Aligned dot = align(other, terms, of_sum, bits);
    return normalised(dot.steps + static_cast<int64_t>(sum * power_of_two(bits - dot.exponent)),
                      dot.exponent - bits, unit);
  }
  Aligned dot{};
  if (unit.order == Accumulator::Order::halves) {
    const Aligned even = align(other, {terms.first, (terms.count + 1) / 2, 2}, kLeastOfSum, bits);
    const Aligned odd = align(other, {terms.first + 1, terms.count / 2, 2}, kLeastOfSum, bits);
    dot.exponent = std::max(even.exponent, odd.exponent);
    dot.steps = lowered(even.steps, dot.exponent - even.exponent) +
                lowered(odd.steps, dot.exponent - odd.exponent);
    if (of_sum + bits + 1 < dot.exponent) sum = 0;
  } else {
    dot = align(other, terms, kLeastOfSum, bits);
  }
  const int top = std::max(dot.exponent, of_sum);
  const __int128_t of_old = static_cast<int64_t>(std::floor(sum * power_of_two(bits - top)));
  return normalised(
      lowered(dot.steps * (1 << kExtraBits), top - dot.exponent) + of_old * (1 << kExtraBits),
      top - bits - kExtraBits, unit);
}

float UnitLine::dot(const UnitLine& other, Index first, Index end, float sum,
                    const Accumulator& unit) const {
  for (; first < end; first += unit.block) {
    sum = add_block(other, {first, std::min(unit.block, end - first)}, sum, unit);
  }
  return sum;
}

}  // namespace kcts
