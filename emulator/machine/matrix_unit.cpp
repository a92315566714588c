#include "emulator/machine/matrix_unit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kcts::emu {
namespace {

constexpr int kNoExponent = -126;
// The least that Hopper aligns to. Only products of bf16 and tf32 get so low.
constexpr int kLeastAlignment = -133;

double two_to(int exponent) { return std::bit_cast<double>(uint64_t(exponent + 1023) << 52); }

/// A fixed-point number: `count` steps of 2^(`exponent` - bits), for bits that the caller knows.
struct Fixed {
  __int128_t count = 0;
  int exponent = kNoExponent;

  /// The count in the steps of a larger exponent, rounded down.
  [[nodiscard]] __int128_t at(int larger) const {
    return count >> std::min(larger - exponent, 126);
  }
};

float rounded(__int128_t count, int step_exponent, const Accumulator& unit,
              SumType type = SumType::f32) {
  __uint128_t size = count < 0 ? -count : count;
  const auto high = static_cast<uint64_t>(size >> 64);
  const int width =
      high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<uint64_t>(size));
  const bool is_f16 = type == SumType::f16;
  const int kept = is_f16 ? 10 : static_cast<int>(std::min<int64_t>(unit.sum_bits, 23));
  const int dropped =
      std::clamp(std::max(width - 1, least_exponent(type) - step_exponent) - kept, 0, 126);
  if (dropped > 0 && (is_f16 || !unit.truncates))
    size += (__uint128_t{1} << (dropped - 1)) - 1 + (size >> dropped & 1);
  double magnitude = static_cast<uint32_t>(size >> dropped) * two_to(step_exponent + dropped);
  if (magnitude >= two_to(is_f16 ? 16 : 128)) magnitude = INFINITY;
  return static_cast<float>(count < 0 && magnitude != 0 ? -magnitude : magnitude);
}

bool counts(const Accumulator& unit, const Product& product) {
  return product.value != 0 && !(unit.flushes_subnormals && product.has_subnormal);
}

int exponent_of(float sum) {
  return std::max(static_cast<int>(minifloat::bits_of(sum) >> 23 & 0xFF) - 127, kNoExponent);
}

int largest_exponent(const Accumulator& unit, std::span<const Product> products, int least) {
  for (const Product& product : products) {
    if (counts(unit, product)) least = std::max(least, product.exponent);
  }
  return least;
}

int top_on_rdna(const Accumulator& unit, std::span<const Product> products, float sum,
                SumType type) {
  return largest_exponent(unit, products,
                          std::max(exponent_of(sum), least_exponent(type)) - kSumGuardBits);
}

/// RDNA4.
float add_floored(const Accumulator& unit, std::span<const Product> products, float sum,
                  SumType type) {
  const auto bits = static_cast<int>(unit.alignment_bits);
  const int top = top_on_rdna(unit, products, sum, type);
  const double of_sum = sum * two_to(bits - top);
  const bool vanishes = std::fabs(of_sum) < 1 && top - bits > least_exponent(type);
  __int128_t count = vanishes ? 0 : static_cast<int64_t>(std::floor(of_sum));
  const auto middle = std::find_if(products.begin(), products.end(), [&](const Product& product) {
    return 2 * (product.k % unit.block) >= unit.block;
  });
  for (const auto half : {std::span(products.begin(), middle), std::span(middle, products.end())}) {
    Fixed total{0, largest_exponent(unit, half, kNoExponent - kSumGuardBits)};
    for (const Product& product : half) {
      if (!counts(unit, product)) continue;
      total.count +=
          static_cast<int64_t>(std::floor(product.value * two_to(bits - total.exponent)));
    }
    count += total.at(top);
  }
  return rounded(count, top - bits, unit, type);
}

/// RDNA3, which subtracts by adding a one's complement.
float add_complemented(const Accumulator& unit, std::span<const Product> products, float sum,
                       SumType type) {
  const auto bits = static_cast<int>(unit.alignment_bits);
  const bool negative = std::signbit(sum);
  const int top = top_on_rdna(unit, products, sum, type);
  const auto steps_in = [&](double value) {
    return static_cast<int64_t>(std::fabs(value) * two_to(bits - top));
  };
  __int128_t count = std::isnormal(sum) ? steps_in(sum) : 0;
  for (const Product& product : products) {
    const int64_t steps = counts(unit, product) ? steps_in(product.value) : 0;
    count += std::signbit(product.value) == negative ? steps : ~steps;
  }
  if (negative) count -= unit.block - std::ssize(products);
  const float result = rounded(negative ? -count : count, top - bits, unit, type);
  return std::fabs(result) < two_to(kNoExponent) ? 0 : result;
}

/// NVIDIA.
float add_together(const Accumulator& unit, std::span<const Product> products, float sum,
                   SumType type) {
  const auto bits = static_cast<int>(unit.alignment_bits);
  const int top = largest_exponent(
      unit, products,
      sum == 0 ? kLeastAlignment : std::max(exponent_of(sum), least_exponent(type)));
  __int128_t count = static_cast<int64_t>(sum * two_to(bits - top));
  for (const Product& product : products) {
    if (counts(unit, product)) count += static_cast<int64_t>(product.value * two_to(bits - top));
  }
  return rounded(count, top - bits, unit, type);
}

float add_block(const Accumulator& unit, std::span<const Product> products, float sum,
                SumType type) {
  double plain = sum;
  for (const Product& product : products) plain += product.value;
  if (!std::isfinite(plain)) return static_cast<float>(plain);
  if (unit.order == Accumulator::Order::together) return add_together(unit, products, sum, type);
  if (unit.order == Accumulator::Order::floored) return add_floored(unit, products, sum, type);
  if (unit.order == Accumulator::Order::complemented)
    return add_complemented(unit, products, sum, type);

  const auto bits = static_cast<int>(unit.alignment_bits);
  const int sum_exponent = exponent_of(sum);
  const int parity = unit.order == Accumulator::Order::halves ? 1 : 0;
  std::array<Fixed, 2> halves;
  for (const Product& product : products) {
    int& top = halves[product.k & parity].exponent;
    if (counts(unit, product)) top = std::max(top, product.exponent);
  }
  for (const Product& product : products) {
    Fixed& half = halves[product.k & parity];
    if (counts(unit, product))
      half.count += static_cast<int64_t>(product.value * two_to(bits - half.exponent));
  }
  Fixed dot{0, std::max(halves[0].exponent, halves[1].exponent)};
  dot.count = halves[0].at(dot.exponent) + halves[1].at(dot.exponent);
  const int top = std::max(dot.exponent, sum_exponent);
  const double steps = sum * two_to(bits - top);
  const bool vanishes = parity != 0 && sum_exponent < top - bits - 1;
  dot.count *= 1 << kGuardBits;
  const __int128_t kept = vanishes ? 0 : static_cast<int64_t>(std::floor(steps));
  return rounded(dot.at(top) + kept * (1 << kGuardBits), top - bits - kGuardBits, unit, type);
}

}  // namespace

float accumulate(const Accumulator& profile, std::span<const Product> products, int depth,
                 float sum, SumType type) {
  const Accumulator unit = as_emulated(profile);
  size_t end = 0;
  for (int64_t k = 0; k < depth; k += unit.block) {
    const size_t first = end;
    while (end < products.size() && products[end].k < k + unit.block) ++end;
    // Even a block of zeros aligns the sum.
    sum = first == end && sum == 0
              ? 0
              : add_block(unit, products.subspan(first, end - first), sum, type);
    // Not by a mask on the float's bits, which GCC 12.2 leaves out.
    if (type == SumType::bf16) sum = widen(minifloat::bits_of(sum) >> 16, minifloat::bf16());
  }
  return sum;
}

}  // namespace kcts::emu
