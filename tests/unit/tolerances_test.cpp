#include <algorithm>
#include <random>

#include "analysis_of.hpp"
#include "calls.hpp"
#include "tolerances/bounds/rules.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

using Terms = std::vector<Term>;

/// Judges an implementation that makes each output by `add` from its terms. Scales must be 1.
Judgement judge_adder(const std::string& text, const std::string& arch,
                      const std::function<double(Terms)>& add) {
  Problem problem(Case::parse(text));
  problem.store_inputs();
  Call call = problem.call();
  for (const Answer& answer : problem.answers()) {
    const Analysis analysis = analysis_of(answer);
    const auto element = [&](Index i) {
      return encode(answer.value.dtype(), add(analysis.terms(i)));
    };
    call.observed.emplace(answer.name,
                          Tensor(answer.value.dtype(), answer.value.shape(), element).stored());
  }
  return judge_observed(problem.op(), call, Architectures().find(arch));
}

double truncated(double value, double largest) {
  if (largest == 0) return 0;
  const double step = std::ldexp(1.0, std::ilogb(largest) - 13);
  return std::trunc(value / step) * step;
}

/// Hopper's FP8 unit: blocks of 32, aligned and truncated to 13 bits, promoted every `interval`.
double hopper_sum(const Terms& terms, size_t interval) {
  float total = 0;
  double sum = 0;
  for (size_t first = 0; first < terms.size(); first += 32) {
    const size_t end = std::min(first + 32, terms.size());
    double largest = std::fabs(sum);
    for (size_t k = first; k < end; ++k) largest = std::max(largest, terms[k].nominal);
    sum = truncated(sum, largest);
    for (size_t k = first; k < end; ++k) sum += truncated(terms[k].value, largest);
    sum = truncated(sum, std::fabs(sum));
    if (end % interval == 0 || end == terms.size())
      total += static_cast<float>(std::exchange(sum, 0));
  }
  return total;
}

double fast(const Terms& terms) { return hopper_sum(terms, 1 << 30); }
double precise(const Terms& terms) { return hopper_sum(terms, 128); }

std::string gemm(const std::string& fields) {
  return "scaled_grouped_mm:v1:groups=12,n=12,k=5120," + fields;
}

auto fails_as(Kind kind) {
  return testing::Field(&Judgement::findings,
                        testing::ElementsAre(testing::Field(&Finding::kind, kind)));
}

TEST(Tolerances, AcceptHoppersAccumulatorInBothModes) {
  for (const std::string fill : {"normal", "positive", "sparse", "wide", "ramp", "integers"}) {
    EXPECT_TRUE(judge_adder(gemm("accumulate=fast,fill=" + fill), "sm_90", fast).findings.empty())
        << fill;
    EXPECT_TRUE(judge_adder(gemm("fill=" + fill), "sm_90", precise).findings.empty()) << fill;
  }
}

TEST(Tolerances, RefuseItWherePreciseOrAnotherChipIsMeant) {
  EXPECT_THAT(judge_adder(gemm("fill=positive"), "sm_90", fast), fails_as(Kind::wrong_value));
  EXPECT_THAT(judge_adder(gemm("accumulate=fast,fill=positive"), "gfx942", fast),
              fails_as(Kind::wrong_value));
}

TEST(Tolerances, TheAggregateLimitCatchesWhatTheBoundCannot) {
  const auto drops_16 = [](Terms terms) {
    terms.resize(terms.size() - 16);
    return fast(terms);
  };
  EXPECT_THAT(judge_adder(gemm("accumulate=fast,fill=normal"), "sm_90", drops_16),
              fails_as(Kind::aggregate_error));
}

TEST(Tolerances, AnExactFillShowsOneLostTerm) {
  const auto loses_one = [](Terms terms) {
    terms[4000] = {};
    return fast(terms);
  };
  const std::string text =
      "scaled_grouped_mm:v1:groups=80,n=1,k=5120,accumulate=fast,fill=integers";
  EXPECT_THAT(judge_adder(text, "sm_90", loses_one), fails_as(Kind::wrong_value));
}

TEST(Tolerances, AcceptRoundingAfterEveryAddInAnyOrder) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (const Case& c : small_cases("group_index_select_backward", 150)) {
    const auto shuffled = [&](Terms terms) {
      std::shuffle(terms.begin(), terms.end(), random);
      double sum = 0;
      for (const Term& term : terms)
        sum = round_to(c.word("accumulate") == "f32" ? DType::f32 : c.dtype("dtype"),
                       sum + term.value);
      return sum;
    };
    EXPECT_TRUE(judge_adder(c.text(), "gfx942", shuffled).findings.empty()) << c.text();
  }
}

TEST(Tolerances, AnUnknownAccumulatorIsLabelledConservative) {
  EXPECT_TRUE(judge_adder(gemm("fill=normal"), "gfx950", precise).conservative);
  EXPECT_FALSE(judge_adder(gemm("fill=normal"), "sm_90", precise).conservative);
}

TEST(Tolerances, TakeRulesAtRunTime) {
  const std::string head = "version = 1\ncompare = 'sum'\nwhy = ''\n[accumulate]\n";
  const auto add = [&](const std::string& op, const std::string& steps) {
    return [=] { add_tolerance_rule(op, head + "always = " + steps); };
  };
  EXPECT_THAT([] { tolerance_rule("mine"); }, refuses("unknown tolerance rule 'mine'"));
  EXPECT_THAT(add("mine", "[{ unit = 'f8' }]"), refuses("rule of mine:5: unknown unit 'f8'"));
  EXPECT_THAT(add("mine", "[]"), refuses("must be f32 or output"));
  EXPECT_THAT(add("cast", "[{ unit = 'f32' }]"), refuses("'cast' is registered twice"));
  add("mine", "[{ unit = 'output', interval = 4 }, { unit = 'f32' }]")();

  const Problem problem(Case::parse("grouped_mm:v1:groups=1,n=1,k=8,dtype=f16"));
  const Tolerance tolerance = tolerance_for("mine", problem.call().attributes, problem.answers()[0],
                                            Architectures().find("cpu"));
  ASSERT_EQ(tolerance.stages.size(), 2U);
  EXPECT_EQ(tolerance.stages[0].adder, DType::f16);
  EXPECT_EQ(tolerance.stages[0].interval, 4);
  EXPECT_EQ(tolerance.stages[1].adder, DType::f32);
}

TEST(Tolerances, ACaseThatZerosWouldPassIsWeak) {
  const auto judgement = [](const std::vector<double>& grad) {
    const auto count = std::ssize(grad);
    Call call = call_of("group_index_select_backward",
                        {{"grad.0", tensor_of(DType::bf16, {count}, grad)},
                         {"indices.0", Tensor::of_integers(DType::i64, std::vector<Index>(count))},
                         {"rows", Tensor::of_integers(DType::i64, {1})}});
    const Op& op = find_op("group_index_select_backward");
    call.observed.emplace("grad_input.0", op.answers(call)[0].value);
    return judge_observed(op, call, Architectures().find("cpu"));
  };
  EXPECT_NE(judgement({1024, 1, -1024}).weakness(), "");
  EXPECT_EQ(judgement({2, 1, -2}).weakness(), "");
  EXPECT_EQ(judgement({2, -2}).weakness(), "");  // zero is the right answer
}

/// The one finding on an output of these bits, which began as `untouched`.
Finding finding_of(const std::string& op, const Call& call, const std::vector<Bits>& got,
                   Bits untouched = 0) {
  const Answer answer = find_op(op).answers(call).front();
  const OutputJudge judge(
      answer, tolerance_for(op, call.attributes, answer, Architectures().find("cpu")), untouched);
  return judge
      .judge({answer.value.dtype(), answer.value.shape(), [&](Index i) { return got.at(i); }})
      .findings.at(0);
}

TEST(Tolerances, SymptomsCoverAllWrongElements) {
  const Call call =
      call_of("cast", {{"x", tensor_of(DType::f32, {7}, {NAN, 0, 1, 1, 1, 0x1p-7, 1})}},
              {{"to", "e4m3fn"}});
  EXPECT_THAT(finding_of("cast", call, {0x7E, 0x80, 0x39, 0x40, 0x30, 0, 0x38}).symptoms,
              testing::UnorderedElementsAre("y: nan -> max", "y: zero -> other sign",
                                            "y: number -> neighbour", "y: number -> double",
                                            "y: number -> half", "y: tiny -> zero"));
}

TEST(Tolerances, OnlyBitsThatAKernelWouldNotComputeSuggestAMissingWrite) {
  const auto evidence = [](const char* to, Bits poison) {
    const Call call = call_of("cast", {{"x", tensor_of(DType::f32, {1}, {1})}},
                              {{"to", to}, {"saturation", "none"}});
    return finding_of("cast", call, {poison}, poison).evidence;
  };
  const auto hints = testing::HasSubstr("never written?");
  EXPECT_THAT(evidence("bf16", 0x7676), hints);
  EXPECT_THAT(evidence("bf16", 0xFFFF), testing::Not(hints));
  EXPECT_THAT(evidence("e4m3fn", 0xFF), testing::Not(hints));
  EXPECT_THAT(evidence("e4m3fn", 0x76), testing::Not(hints));
}

TEST(Tolerances, ExactOpsCountTheSignOfZeroAndCopiesCountNanPayloads) {
  const auto passes = [](const std::string& op, Call call, const std::string& output, Bits bits) {
    call.observed.emplace(output, Tensor(DType::f16, {1}, [=](Index) { return bits; }));
    return judge_observed(find_op(op), call, Architectures().find("cpu")).findings.empty();
  };
  const auto cast = [](double x) {
    return call_of("cast", {{"x", tensor_of(DType::f32, {1}, {x})}}, {{"to", "f16"}});
  };
  EXPECT_TRUE(passes("cast", cast(-0.0), "y", 0x8000));
  EXPECT_FALSE(passes("cast", cast(-0.0), "y", 0));
  EXPECT_TRUE(passes("cast", cast(NAN), "y", 0xFC01));
  const Call gather =
      call_of("group_index_select", {{"input.0", tensor_of(DType::f16, {1}, {NAN})},
                                     {"indices.0", Tensor::of_integers(DType::i32, {0})}});
  EXPECT_TRUE(passes("group_index_select", gather, "output.0", 0x7E00));
  EXPECT_FALSE(passes("group_index_select", gather, "output.0", 0xFC01));
}

}  // namespace
}  // namespace kcts
