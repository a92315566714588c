// What correct hardware and correct kernels give must pass, in every element.
#include <algorithm>
#include <cstdlib>
#include <random>

#include "calls.hpp"
#include "cases/fills/fills.hpp"
#include "reference/products/product_answer.hpp"
#include "tolerances/judge/outputs.hpp"
#include "tolerances/models/matrix_model.hpp"
#include "tolerances/models/prediction.hpp"

namespace kcts {
namespace {

/// KCTS_DAMAGE_SWEEP=N tries N times as many.
Index scaled(Index count) {
  const char* sweep = std::getenv("KCTS_DAMAGE_SWEEP");  // NOLINT(concurrency-mt-unsafe)
  return count * (sweep == nullptr ? 1 : std::stoi(sweep));
}

std::string evidence_of(const Judgement& judgement) {
  return judgement.findings.empty() ? "" : judgement.findings.front().evidence;
}

Call stored_call(const Case& c) {
  Problem problem(c);
  problem.store_inputs();
  return problem.call();
}

/// Returns whether the architecture has a model for this call.
bool expect_model_passes(const Case& c, Call call, const Architecture& arch) {
  try {
    call.observed = {{"out", predict(c.op(), call, arch)}};
  } catch (const InputError&) {
    return false;
  }
  EXPECT_EQ(evidence_of(judge_observed(find_op(c.op()), call, arch)), "")
      << c.text() << " on " << arch.name;
  return true;
}

TEST(HonestSums, EveryArchitecturesModelPasses) {
  std::vector<Case> cases;
  for (Index round = 0; round < scaled(1); ++round) {
    for (const char* fill :
         {"ones", "integers", "ramp", "positive", "normal", "sparse", "tiny", "wide", "spiked"}) {
      const std::string shared =
          fmt::format("groups=9,n=12,k={},seed={},fill={}",
                      round % 3 == 1 ? 1 + round % 40 : 300 + round % 3 * 700, round, fill);
      for (const char* dtype : {"f16", "bf16"}) {
        cases.push_back(Case::parse(fmt::format("grouped_mm:v1:{},dtype={}", shared, dtype)));
      }
      for (const DType format : kFp8) {
        for (const char* mode : {"precise", "fast"}) {
          cases.push_back(Case::parse(
              fmt::format("scaled_grouped_mm:v1:{},format={},accumulate={},scales={}", shared,
                          name_of(format), mode, round % 2 == 0 ? "powers" : "factors")));
        }
      }
    }
  }
  const Architectures architectures;
  std::set<std::string> modelled;
  for (const Case& c : cases) {
    const Call call = stored_call(c);
    for (const auto& [name, arch] : architectures.all()) {
      if (expect_model_passes(c, call, arch)) modelled.insert(name);
    }
  }
  EXPECT_THAT(modelled,
              testing::IsSupersetOf({"gfx90a", "gfx942", "gfx1100", "gfx1201", "sm_89", "sm_90"}));
}

TEST(HonestSums, AnUnknownUnitMayBeAnyKnownOne) {
  const Architectures architectures;
  for (const char* fields :
       {"dtype=bf16,fill=integers", "dtype=f16,fill=tiny", "dtype=f16,fill=normal"}) {
    Call call =
        stored_call(Case::parse(std::string("grouped_mm:v1:groups=16,n=16,k=300,") + fields));
    for (const char* known : {"gfx90a", "gfx1100", "gfx1201", "sm_80"}) {
      call.observed = {{"out", predict("grouped_mm", call, architectures.find(known))}};
      EXPECT_EQ(
          evidence_of(judge_observed(find_op("grouped_mm"), call, architectures.find("gfx950"))),
          "")
          << fields << " from " << known;
    }
  }
}

TEST(HonestSums, HoppersModelPassesInLongSums) {
  const Architecture arch = Architectures().find("sm_90");
  for (const char* fill : {"normal", "positive", "uniform"}) {
    for (const char* mode : {"precise", "fast"}) {
      const Case c = Case::parse(fmt::format(
          "scaled_grouped_mm:v1:groups={},n=64,k=8192,scales=factors,fill={},accumulate={}",
          scaled(16), fill, mode));
      EXPECT_TRUE(expect_model_passes(c, stored_call(c), arch));
    }
  }
}

/// Judges a product before its last rounding, which would hide all but one error in thousands.
template <class Element>
void expect_f32_sums_pass(const Case& c, const Call& call, const Architecture& arch,
                          Element element) {
  Answer answer = find_op(c.op()).answers(call).front();
  if (!answer.summation) FAIL() << "the output is not a sum";
  answer = product_answer("out", DType::f32, *std::get<Products>(*answer.summation));
  const Tensor got(DType::f32, answer.value.shape(),
                   [&](Index i) { return encode(DType::f32, element(i)); });
  const OutputJudge judge(answer, tolerance_for(c.op(), call.attributes, answer, arch), 0);
  EXPECT_EQ(evidence_of(judge.judge(got)), "") << c.text() << " on " << arch.name;
}

TEST(HonestSums, EveryMatrixUnitPassesBeforeTheLastRoundingAndWithKSplit) {
  const Architectures architectures;
  for (Index round = 0; round < scaled(1); ++round) {
    for (const char* fill : {"integers", "ramp", "positive", "normal", "sparse", "wide"}) {
      for (const char* mode : {"f16", "precise", "fast"}) {
        const bool is_fp8 = mode != std::string("f16");
        const Index depth = std::array{700, 40, 200, 2100}[round % 4];
        const Index interval = mode == std::string("precise") ? 128 - 32 * (round % 3)
                                                              : ceil_div(depth, 1 + round % 3);
        const std::string shared =
            fmt::format("groups=8,n=8,k={},seed={},fill={}", depth, round, fill);
        const Case c =
            Case::parse(is_fp8 ? fmt::format("scaled_grouped_mm:v1:{},accumulate={}", shared, mode)
                               : fmt::format("grouped_mm:v1:{},dtype=f16", shared));
        const Call call = stored_call(c);
        const GroupedProduct product(call);
        for (const auto& entry : architectures.all()) {
          const Accumulator& unit =
              is_fp8 ? entry.second.fp8_accumulator : entry.second.b16_accumulator;
          if (!unit.known || unit.block == 1 || (is_fp8 && entry.second.fp8 == "none")) continue;
          expect_f32_sums_pass(c, call, entry.second, [&](Index i) {
            const GroupedProduct::Position at = product.position(i);
            const UnitLine row(product.row_values(at, {0, depth}), product.a().tensor.dtype(),
                               unit);
            const UnitLine col(product.col_values(at, {0, depth}), product.b().tensor.dtype(),
                               unit);
            float total = 0;
            for (Index k = 0; k < depth; k += interval)
              total += row.dot(col, k, std::min(k + interval, depth), 0, unit);
            return total;
          });
        }
      }
    }
  }
}

TEST(HonestSums, AKernelThatScalesEachTermPasses) {
  for (const std::string fill : {"ones", "positive", "normal"}) {
    const Case c = Case::parse("fp8_gemv:v1:m=1,n=24,k=16384,scales=factors,fill=" + fill);
    const Call call = stored_call(c);
    const Tensors& in = call.inputs;
    expect_f32_sums_pass(
        c, call, Architectures().find("cpu"), [&, x = values_of(in.at("x"))](Index j) {
          const auto scale =
              static_cast<float>(in.at("x_scale").value(0) * in.at("w_scale").value(j));
          const Tensor& w = in.at("w");
          float total = 0;
          for (Index k = 0; k < w.dim(1); ++k)
            total += static_cast<float>(x[k] * w.value(j * w.dim(1) + k)) * scale;
          return total;
        });
  }
}

/// Rows of `x` are added, and multiplied by `alpha`.
class ScaledRows : public testing::Test {
 protected:
  static constexpr Index kRows = 2000;

  [[nodiscard]] Judgement judge(int multiplications,
                                const std::function<float(Index)>& kernel) const {
    const auto terms = [this](Index row) {
      std::vector<double> products(x.dim(1));
      for (Index k = 0; k < x.dim(1); ++k) products[k] = double{alpha} * at(row, k);
      return products;
    };
    const Answer answer = summed_answer("y", DType::f32, {kRows},
                                        {.terms = terms, .multiplications = multiplications});
    const Tensor got(DType::f32, {kRows}, [&](Index i) { return encode(DType::f32, kernel(i)); });
    return OutputJudge(answer, {.stages = {Stage{}}}, 0).judge(got);
  }
  [[nodiscard]] float at(Index row, Index k) const {
    return static_cast<float>(x.value(row * x.dim(1) + k));
  }
  /// Folds a row from zero.
  template <class Step>
  [[nodiscard]] float fold(Index row, Step step) const {
    float total = 0;
    for (Index k = 0; k < x.dim(1); ++k) total = step(total, at(row, k));
    return total;
  }

  Tensor x = filled("normal", DType::f32, {kRows, 2}, 1, DType::f32);
  float alpha = 1.7F;
};

TEST_F(ScaledRows, PassWhereverTheKernelMultiplies) {
  const auto each = [&](float total, float v) {
    return total + static_cast<float>(round_to(DType::f32, double{alpha} * v));
  };
  const auto fused = [&](float total, float v) { return std::fma(alpha, v, total); };
  for (const Index cols : {1, 2, 3, 50}) {
    for (const char* fill : {"normal", "positive"}) {
      x = filled(fill, DType::f32, {kRows, cols}, 1, DType::f32).stored();
      EXPECT_EQ(evidence_of(judge(1, [&](Index i) { return fold(i, each); })), "");
      EXPECT_EQ(evidence_of(judge(1, [&](Index i) { return fold(i, fused); })), "");
      EXPECT_EQ(evidence_of(judge(1, [&](Index i) { return alpha * fold(i, std::plus{}); })), "");
    }
  }
}

TEST_F(ScaledRows, FailWithAFactorThatIsSlightlyWrong) {
  EXPECT_NE(evidence_of(judge(1, [&](Index i) { return 1.700001F * fold(i, std::plus{}); })), "");
}

TEST_F(ScaledRows, MustDeclareTheMultiplication) {
  EXPECT_THAT([&] { return judge(0, [](Index) { return 0.0F; }); },
              refuses("declares no multiplications"));
}

/// Adds in `dtype`, in this many chains that take `at_once` terms in turn.
double sum_in_chains(const std::vector<double>& terms, DType dtype, size_t chains,
                     size_t at_once = 1) {
  std::vector<double> sums(chains);
  for (size_t i = 0; i < terms.size(); ++i) {
    double& sum = sums[i / at_once % chains];
    sum = round_to(dtype, sum + terms[i]);
  }
  double total = 0;
  for (const double sum : sums) total = round_to(dtype, total + sum);
  return total;
}

/// Calls `judge(case, add)` with cases of these sizes in 16 bits, and with several orders of
/// adding.
template <class Judge>
void for_each_order(const std::string& op, const std::string& size_field, const std::string& fields,
                    const std::vector<std::string>& fills, Judge judge) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (Index round = 0; round < scaled(6); ++round) {
    for (const std::string& fill : fills) {
      const DType dtype = round % 3 == 2 ? DType::f16 : DType::bf16;
      const Case c = Case::parse(fmt::format("{}:v1:{}={},{},dtype={},fill={},seed={}", op,
                                             size_field, (16 + random() % 16) << random() % 7,
                                             fields, name_of(dtype), fill, round));
      const bool shuffles = random() % 2 == 0;
      const size_t chains = std::array<size_t, 4>{1, 1, 2, 32}[random() % 4];
      Call call = stored_call(c);
      judge(call, dtype, [&](std::vector<double> terms) {
        if (shuffles) std::shuffle(terms.begin(), terms.end(), random);
        return sum_in_chains(terms, dtype, chains);
      });
      EXPECT_EQ(evidence_of(judge_observed(find_op(op), call, Architectures().find("cpu"))), "")
          << c.text() << " in " << chains << (shuffles ? " shuffled" : "") << " chains";
    }
  }
}

constexpr Index kCols = 16;

/// The matrix whose columns are `work(col)`.
template <class Work>
Tensor by_columns(DType dtype, const Shape& shape, Work work) {
  std::vector<double> values(element_count(shape));
  for (Index col = 0; col < kCols; ++col) {
    const std::vector<double> column = work(col);
    for (Index row = 0; row < shape[0]; ++row) values[row * kCols + col] = column[row];
  }
  return tensor_of(dtype, shape, values);
}

std::vector<double> column_of(const Tensor& matrix, Index col) {
  std::vector<double> values;
  for (Index i = col; i < matrix.size(); i += kCols) values.push_back(matrix.value(i));
  return values;
}

TEST(HonestSums, AtomicsThatStagnatePass) {
  for_each_order("index_add", "count", "rows=1,cols=16",
                 {"ones", "ramp", "positive", "normal", "sparse", "wide"},
                 [](Call& call, DType dtype, auto add) {
                   call.observed.emplace(
                       "out", by_columns(dtype, {1, kCols}, [&](Index col) {
                         return std::vector{add(column_of(call.inputs.at("src"), col))};
                       }));
                 });
}

/// Terms whose sign changes after every `run`, and whose sizes vary by `spread`.
Tensor periodic_terms(DType dtype, Index count, Index run, double spread, std::mt19937& random) {
  std::normal_distribution<double> normal;
  return by_columns(dtype, {count, kCols}, [&](Index) {
    const std::array<double, 2> sizes = {1 + 0.1 * normal(random), -1 + 0.1 * normal(random)};
    std::vector<double> terms(count);
    for (Index k = 0; k < count; ++k) terms[k] = sizes.at(k / run % 2) + spread * normal(random);
    return terms;
  });
}

/// Of an index_add that adds all the rows of `src` into one.
std::string evidence_against_chains(const Tensor& src, size_t chains, size_t at_once) {
  static const Architecture kCpu = Architectures().find("cpu");
  const DType dtype = src.dtype();
  Call call = call_of("index_add",
                      {{"dst", tensor_of(dtype, {1, kCols}, std::vector<double>(kCols))},
                       {"index", Tensor::of_integers(DType::i64, std::vector<Index>(src.dim(0)))},
                       {"src", src}});
  call.observed.emplace(
      "out", by_columns(dtype, {1, kCols}, [&](Index col) {
        return std::vector{sum_in_chains(column_of(src, col), dtype, chains, at_once)};
      }));
  return evidence_of(judge_observed(find_op("index_add"), call, kCpu));
}

TEST(HonestSums, LanesThatEachGatherOneSignPass) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (Index round = 0; round < scaled(120); ++round) {
    const DType dtype = std::array{DType::f32, DType::f32, DType::f16, DType::bf16}[round % 4];
    const auto count = static_cast<Index>((16 + random() % 16) << random() % 10);
    const Index run = Index{1} << random() % 4;
    const size_t chains = size_t{2} << random() % 3 * (random() % 4);
    const size_t at_once = random() % 2 == 0 ? 1 : run;
    const double spread = std::array{0.0, 0.1, 1.0}[round % 3];
    const Tensor src = periodic_terms(dtype, count, run, spread, random);
    EXPECT_EQ(evidence_against_chains(src, chains, at_once), "")
        << fmt::format("{} terms of {} in runs of {} +- {}, {} at once in {} chains", count,
                       name_of(dtype), run, spread, at_once, chains);
  }
}

// As in the gradient of a long bag. Each stretch meets other steps, and loses the same in each
// term.
TEST(HonestSums, StretchesOfEqualTermsPass) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (Index round = 0; round < scaled(48); ++round) {
    const Index stretches = std::array{2, 3, 3, 5, 12, 40}[round % 6];
    const Index length = (8000 + round) / stretches;
    std::uniform_real_distribution<double> uniform(round % 4 == 0 ? -1 : 0, 1);
    const Tensor src = by_columns(DType::f32, {stretches * length, kCols}, [&](Index) {
      std::vector<double> terms;
      for (Index i = 0; i < stretches; ++i) terms.insert(terms.end(), length, uniform(random));
      return terms;
    });
    const size_t chains = std::array{1, 1, 2, 1, 4}[round % 5];
    EXPECT_EQ(evidence_against_chains(src, chains, 1), "")
        << stretches << " stretches in " << chains << " chains";
  }
}

TEST(HonestSums, ASoftmaxThatRoundsEveryStepPasses) {
  for_each_order("jagged_softmax", "lengths", "cols=16",
                 {"ones", "ramp", "uniform", "normal", "sparse", "high", "masked"},
                 [](Call& call, DType dtype, auto add) {
                   const Tensor& x = call.inputs.at("values");
                   call.observed.emplace(
                       "output", by_columns(dtype, x.shape(), [&](Index col) {
                         std::vector<double> terms = column_of(x, col);
                         const double largest = std::ranges::max(terms);
                         for (double& term : terms)
                           term = round_to(dtype, std::exp(round_to(dtype, term - largest)));
                         const double reciprocal = round_to(dtype, 1 / add(terms));
                         for (double& term : terms) term *= reciprocal;
                         return terms;
                       }));
                 });
}

TEST(HonestSums, ASoftmaxGradientThatRoundsEveryStepPasses) {
  for (const std::string shares : {"positive", "factors"}) {
    for_each_order("jagged_softmax_backward", "lengths", "cols=16,shares=" + shares,
                   {"ones", "positive", "normal", "sparse"}, [](Call& call, DType dtype, auto add) {
                     const Tensor& grad = call.inputs.at("grad_output");
                     call.observed.emplace(
                         "grad_input", by_columns(dtype, grad.shape(), [&](Index col) {
                           const std::vector<double> y = column_of(call.inputs.at("output"), col);
                           std::vector<double> terms = column_of(grad, col);
                           for (size_t i = 0; i < y.size(); ++i)
                             terms[i] = round_to(dtype, terms[i] * y[i]);
                           const double dot = add(terms);
                           for (size_t i = 0; i < y.size(); ++i)
                             terms[i] -= round_to(dtype, dot * y[i]);
                           return terms;
                         }));
                   });
  }
}

}  // namespace
}  // namespace kcts
