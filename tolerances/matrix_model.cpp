#include "tolerances/matrix_model.hpp"

#include <algorithm>
#include <cmath>

namespace kcts {
namespace {

constexpr int kOfZero = -1000;  // a zero takes no part in finding the largest exponent
constexpr int kLeastOfSum = -126;
constexpr int kExtraBits = 7;

int exponent_of(float value, int least) {
  return std::max(static_cast<int>(std::bit_cast<uint32_t>(value) >> 23 & 0xFF) - 127, least);
}

/// floor(steps / 2^shift)
__int128_t lowered(__int128_t steps, int shift) { return steps >> std::min(shift, 120); }

/// steps x 2^exponent, with `sum_bits` of fraction.
float normalised(__int128_t steps, int exponent, const Accumulator& unit) {
  // Whatever lies below f64's precision is kept as one sticky bit.
  __uint128_t size = steps < 0 ? -steps : steps;
  for (; size >> 53 != 0; ++exponent) size = size >> 1 | (size & 1);
  const auto raw = std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(size)) *
                                           power_of_two(exponent));
  const uint64_t lost = (uint64_t{1} << (52 - std::min<int64_t>(unit.sum_bits, 23))) - 1;
  const uint64_t nudge =
      unit.truncates ? 0 : lost / 2 + static_cast<uint64_t>((raw & (lost + 1)) != 0);
  const auto magnitude = static_cast<float>(std::bit_cast<double>((raw + nudge) & ~lost));
  return steps < 0 ? -magnitude : magnitude;
}

}  // namespace

UnitLine::UnitLine(std::vector<float> values, DType dtype, const Accumulator& unit)
    : values_(std::move(values)) {
  const int least = format_of(dtype).least_exponent();
  exponents_.reserve(values_.size());
  for (float& value : values_) {
    if (unit.flushes_subnormals && std::fabs(value) < power_of_two(least)) value = 0;
    is_finite_ &= std::isfinite(value);
    exponents_.push_back(static_cast<int16_t>(value == 0 ? kOfZero : exponent_of(value, least)));
  }
}

UnitLine::Aligned UnitLine::align(const UnitLine& other, Slice terms, int least_exponent,
                                  int bits) const {
  const Index end = terms.at(terms.count);
  int top = least_exponent;
  for (Index k = terms.first; k < end; k += terms.step)
    top = std::max(top, exponents_[k] + other.exponents_[k]);
  const double per_step = power_of_two(bits - top);
  __int128_t steps = 0;
  for (Index k = terms.first; k < end; k += terms.step) {
    steps += static_cast<int64_t>(per_step * values_[k] * other.values_[k]);
  }
  return {steps, top};
}

float UnitLine::add_block(const UnitLine& other, Slice terms, float sum,
                          const Accumulator& unit) const {
  if (!is_finite_ || !other.is_finite_ || !std::isfinite(sum)) {
    double plain = sum;
    for (Index k = terms.first; k < terms.first + terms.count; ++k)
      plain += double{values_[k]} * other.values_[k];
    if (!std::isfinite(plain)) return static_cast<float>(plain);
  }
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
