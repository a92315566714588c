#include <numbers>
#include <numeric>
#include <random>

#include "calls.hpp"
#include "cases/fills/fills.hpp"
#include "reference/quantizers/swizzle.hpp"
#include "tolerances/intervals/interval.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

/// An honest kernel at its worst: each approximate step is off by a random number of ulps, results
/// may be flushed, and sums are shuffled.
struct Careless {
  static std::mt19937& random() {
    static std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): tests repeat
    return engine;
  }

  struct Number {
    float value;

    static Number off_by(double exact, int most_ulps) {
      // Half an ulp of the allowance goes to the rounding.
      const double share = std::uniform_real_distribution<>(-1, 1)(random()) * kUlp / 2;
      const auto near = static_cast<float>(exact * (1 + std::max(2 * most_ulps - 1, 0) * share));
      return {std::fpclassify(near) == FP_SUBNORMAL && random()() % 2 == 0 ? near * 0 : near};
    }
    Number operator-() const { return {-value}; }
    Number operator+(Number other) const { return off_by(value + other.value, 0); }
    Number operator*(Number other) const { return off_by(value * other.value, 0); }
    Number operator/(Number other) const {
      if (random()() % 2 == 0) return off_by(double{value} / other.value, 2);
      return *this * off_by(1.0 / other.value, 2);
    }
  };

  static Number of(double value) { return {static_cast<float>(value)}; }
  static Number exp(Number x) {
    return Number::off_by(std::exp2(double{x.value * std::numbers::log2e_v<float>}), 2);
  }
  static Number rsqrt(Number x) { return Number{1} / Number{std::sqrt(x.value)}; }
  static Number round(Number x, DType dtype) {
    return random()() % 2 == 0 ? x : of(round_to(dtype, x.value));
  }
  static Number sum(std::span<const Number> terms) {
    std::vector<Number> shuffled(terms.begin(), terms.end());
    std::shuffle(shuffled.begin(), shuffled.end(), random());
    return std::accumulate(shuffled.begin(), shuffled.end(), Number{0});
  }
  static Number max(std::span<const Number> values) {
    float largest = NAN;
    for (const Number number : values) largest = std::fmax(largest, number.value);
    return {largest};
  }
};

constexpr Index kRows = 40;
constexpr Index kCols = 50;

std::vector<Expression> formulas_of(const Expression& x, const Expression& y) {
  const Expression powers = exp_of(x + -x.row_maxima(kRows, kCols));
  const Expression mean_square = (x * x).row_sums(kRows, kCols) / kCols;
  return {(x / (1 + exp_of(-x))).maybe_rounded(DType::f16) * y,
          (x * rsqrt_of(mean_square + 0x1p-20)).maybe_rounded(DType::bf16) * y,
          powers / powers.row_sums(kRows, kCols),
          (x * y).row_sums(kRows, kCols),
          (x + y) / (x * y),
          rsqrt_of(x + y)};
}

std::vector<Expression> formulas_on(const std::string& fill) {
  return formulas_of(filled(fill, DType::f32, {kRows, kCols}, 1, DType::e4m3fn),
                     filled(fill, DType::f32, {kRows, kCols}, 2, DType::e4m3fn));
}

TEST(Intervals, HoldEveryHonestEvaluation) {
  for (const std::string& fill : kValueFills) {
    int number = 0;
    for (const Expression& formula : formulas_on(fill)) {
      const auto interval = intervals_of(formula);
      const auto honest = evaluator<Careless>(formula);
      for (Index i = 0; i < kRows * kCols; ++i) {
        const float value = honest(i).value;
        ASSERT_TRUE(interval(i).holds(value))
            << fill << ", formula " << number << ", element " << i << ": " << value
            << " is not from " << interval(i).low << " to " << interval(i).high;
      }
      ++number;
    }
  }
}

TEST(Intervals, OfASoftmaxAreAFewUlpsForEachTerm) {
  const auto interval = intervals_of(formulas_on("normal")[2]);
  for (Index i = 0; i < kRows * kCols; ++i) {
    ASSERT_FALSE(interval(i).has_nan);
    ASSERT_LT(interval(i).high / interval(i).low - 1, (kCols + 50) * kUlp);
  }
}

TEST(Intervals, RoundToTheCodesOfTheirEndsAndNoOthers) {
  const Interval codes = Interval{16.9, 19.1}.rounded(DType::e4m3fn);
  EXPECT_EQ(codes.low, 16);
  EXPECT_EQ(codes.high, 20);
  EXPECT_EQ((Interval{17.1, 18.9}.rounded(DType::e4m3fn).low), 18);
  EXPECT_EQ((Interval{17.1, 18.9}.rounded(DType::e4m3fn).high), 18);
}

/// Whether the reference's outputs for a case are right for the same call with `loose`.
void expect_accepted(const Case& c, const Settings& loose) {
  const Problem exact(c);
  Call call = Problem(c.with(loose)).call();
  for (const Answer& answer : exact.answers())
    call.observed.emplace(answer.name, answer.value.stored());
  for (const Finding& finding :
       judge_observed(exact.op(), call, Architectures().find("cpu")).findings)
    ADD_FAILURE() << c.text() << "\n" << finding.evidence;
}

TEST(AnyRecipe, AcceptsWhateverAnExactOneDoes) {
  for (const char* op : {"compute_scale", "quantize_rowwise", "quantize_blockwise"}) {
    for (const Case& c : small_cases(op, 400)) expect_accepted(c, {{"recipe", "any"}});
  }
  for (const Case& c : small_cases("quantize_nvfp4", 400)) expect_accepted(c, {{"preset", "any"}});
}

TEST(Swizzles, PutEachScaleInOnePlace) {
  for (const char* order : {"128x4", "gfx950"}) {
    const Swizzle swizzle(order, {300, 13});
    Index found = 0;
    for (Index offset = 0; offset < swizzle.shape()[0]; ++offset) {
      const std::optional<Index> element = swizzle.element_at(offset);
      found += element && swizzle.offset_of(*element) == offset ? 1 : 0;
    }
    EXPECT_EQ(found, 300 * 13);
  }
  EXPECT_EQ(Swizzle("128x4", {128, 4}).offset_of(33 * 4 + 2), 16 + 4 + 2);
  EXPECT_EQ(Swizzle("gfx950", {32, 8}).offset_of(17 * 8 + 5), 64 + 4 + 2 + 1);
}

}  // namespace
}  // namespace kcts
