// Holds every vectorised path to its plain definition, on each instruction set that the machine
// has.
#include "analysis_of.hpp"
#include "boundaries.hpp"
#include "calls.hpp"
#include "cases/families/family.hpp"
#include "each_isa.hpp"
#include "reference/numbers/bulk_rounding.hpp"
#include "support/mix.hpp"
#include "tolerances/judge/judge.hpp"

namespace kcts {
namespace {

constexpr std::array kSaturations = {Saturation::all, Saturation::finite, Saturation::none};

class FastPaths : public EachIsa {};

template <class Real>
void expect_encodes_as_defined(const std::vector<Real>& values) {
  std::vector<std::byte> bytes(values.size() * sizeof(float));
  for (const DType dtype : kCastTypes) {
    const int width = format_of(dtype).bytes;
    for (const Saturation saturation : kSaturations) {
      encode_all(dtype, std::span(values), saturation, bytes.data());
      for (size_t i = 0; i < values.size(); ++i) {
        if (load_bits(&bytes[i * width], width) == encode(dtype, values[i], saturation)) continue;
        FAIL() << name_of(dtype) << " of " << std::hexfloat << values[i];
      }
    }
  }
}

void expect_slices_as_defined(const Tensor& tensor, const std::string& what) {
  const int width = format_of(tensor.dtype()).bytes;
  for (const Index step : {1, 3}) {
    const Slice slice{tensor.size() / 5, std::min<Index>(tensor.size() * 4 / 5 / step, 5000), step};
    std::vector<std::byte> bytes(slice.count * width);
    tensor.read(slice, bytes.data());
    for (Index i = 0; i < slice.count; ++i) {
      const Bits want = tensor.bits(slice.at(i)) & ~Bits{0} >> (64 - 8 * width);
      if (load_bits(&bytes[i * width], width) != want)
        FAIL() << what << ", element " << slice.at(i);
    }
  }
}

TEST_P(FastPaths, EncodeFloatsAtEveryRoundingBoundary) {
  expect_encodes_as_defined(rounding_boundaries(15));
  std::vector<float> near_f16;
  for (const float value : rounding_boundaries(12)) {
    if (value > 0x1p-26F && value < 0x1p17F) near_f16.push_back(value);
  }
  expect_encodes_as_defined(near_f16);
}

TEST_P(FastPaths, EncodeDoublesWithOneRounding) {
  std::vector<double> values = {1e300, -1e300, 1e-300, -1e-300};
  for (uint32_t high = 0; high < 1 << 17; high += 3) {
    const double tie = std::bit_cast<float>(high << 15);
    values.insert(values.end(), {tie, tie * (1 + 0x1p-40), tie * (1 - 0x1p-40)});
  }
  expect_encodes_as_defined(values);
}

TEST_P(FastPaths, DecodeEveryPatternAndKnowEveryNan) {
  for (const DType dtype : kCastTypes) {
    if (dtype == DType::f32) continue;
    const int width = format_of(dtype).bytes;
    const Tensor all = Tensor::counting(dtype, {Index{1} << 8 * width}, 0);
    std::vector<float> values(all.size());
    all.read({0, all.size()}, values.data());
    std::array<std::byte, 8> nan{};
    store_bits(nan.data(), width, encode(dtype, std::nan("")));
    for (Index i = 0; i < all.size(); ++i) {
      ASSERT_EQ(std::bit_cast<uint32_t>(values[i]), encode(DType::f32, all.value(i))) << i;
      ASSERT_EQ(same_numbers(dtype, reinterpret_cast<const std::byte*>(&i), nan.data(), 1),
                std::isnan(values[i]))
          << i;
    }
  }
}

TEST_P(FastPaths, GiveTheBytesOfEachFill) {
  for (const DType dtype : kCastTypes) {
    for (const std::string& fill : kValueFills) {
      for (const DType aim : {DType::e4m3fn, DType::e5m2fnuz}) {
        expect_slices_as_defined(filled(fill, dtype, {1 << 16}, 7, aim), fill);
      }
    }
    for (const size_t axis : {0, 1, 2}) {
      for (const Index period : {1, 2, 7}) {
        expect_slices_as_defined(thinned_integers(dtype, {5, 9, 11}, 3, axis, period, 4),
                                 "integers");
      }
    }
    expect_slices_as_defined(Tensor::counting(dtype, {3000}, 0xFFFFF800), "sweep");
  }
}

/// A sum from a tile may know less of its terms than one that saw them, but never more.
void expect_sum_as_defined(const Analysis& analysis, Index element, const Sum& fast) {
  Sum plain;
  for (const Term& term : analysis.terms(element)) {
    plain.total += term.value;
    plain.note(term);
  }
  ASSERT_EQ(fast.length, plain.length);
  if (std::isfinite(plain.total)) {
    ASSERT_NEAR(fast.total, plain.total, plain.magnitude * plain.length * 0x1p-52);
  } else {
    ASSERT_THAT(fast.total, testing::NanSensitiveDoubleEq(plain.total));
  }
  ASSERT_GE(fast.magnitude, plain.magnitude * (1 - plain.length * 0x1p-52));
  ASSERT_LE(fast.magnitude, plain.magnitude * (1 + 0x1p-16));
  ASSERT_LE(fast.quantum, plain.quantum);
  ASSERT_GE(fast.nonzero, plain.nonzero);
}

TEST_P(FastPaths, GiveTheSumsOfTheTerms) {
  for (const char* op : {"scaled_grouped_mm", "grouped_mm", "index_add", "scatter_add",
                         "group_index_select_backward"}) {
    for (Index number = 0; number < 30; ++number) {
      Case c = draw_case(op, 2, number, {1 << 14});
      if (c.op() == "scaled_grouped_mm") c = c.with({{"scaling", "rowwise"}});  // terms as they are
      if (c.op() == "scatter_add")
        c = c.with({{"count", "7"},
                    {"rows", "3"},
                    {"rank", "3"},
                    {"dim", std::to_string(number % 2)},
                    {"dst_extra", "0"}});
      SCOPED_TRACE(c.text());
      const Problem problem(c);
      const Answer& answer = problem.answers().front();
      const Analysis analysis = analysis_of(answer);
      std::array<Sum, 40> sums;
      for (Index i = 0; i < answer.value.size(); i += 1 + answer.value.size() / 20) {
        if (answer.is_unspecified && answer.is_unspecified(i)) continue;
        const Index count = analysis.neighbours(i, sums);
        for (const Index j : {Index{0}, count - 1}) expect_sum_as_defined(analysis, i + j, sums[j]);
      }
    }
  }
}

TEST_P(FastPaths, GiveTheVerdictOfJudgingEachElement) {
  const Architecture arch = Architectures().find("sm_90");
  for (const std::string& name : registry<Op>().names()) {
    for (const Case& c : small_cases(name, 10)) {
      SCOPED_TRACE(c.text());
      const Problem problem(c);
      for (const Answer& answer : problem.answers()) {
        expect_slices_as_defined(answer.value, answer.name);
        // Right, or off by a unit in the last place here and there.
        const Tensor got =
            Tensor(answer.value.dtype(), answer.value.shape(), [&](Index i) {
              return answer.value.bits(i) ^ static_cast<Bits>(mix(problem.seed(), i) % 500 == 0);
            }).stored();
        const OutputJudge judge(answer,
                                tolerance_for(name, problem.call().attributes, answer, arch), 0x76);
        OutputJudge::Tally each;
        for (Index i = 0; i < got.size(); ++i) judge.judge(i, got.bits(i), each);
        const auto facts = [](const Judgement& v) {
          return std::tuple(v.findings.empty() ? "" : v.findings[0].evidence, v.judged,
                            v.bound_share, v.aggregate_share, v.weakness());
        };
        ASSERT_EQ(facts(judge.judge(got)), facts(judge.conclude(each)));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, FastPaths, EachIsa::all(), EachIsa::name);

}  // namespace
}  // namespace kcts
