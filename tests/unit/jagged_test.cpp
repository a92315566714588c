#include <numbers>

#include "calls.hpp"
#include "tolerances/judge/outputs.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

constexpr double kInf = std::numeric_limits<double>::infinity();

Tensor integers(const std::vector<Index>& values) {
  return Tensor::of_integers(DType::i64, values);
}

Tensor column_of(const std::vector<double>& values, DType dtype = DType::f32) {
  return tensor_of(dtype, {std::ssize(values), 1}, values);
}

bool conforms(const std::string& op, Call call, const Tensors& outputs) {
  call.observed = outputs;
  return judge_observed(find_op(op), call, Architectures().find("cpu")).findings.empty();
}

TEST(JaggedSoftmax, BackwardMatchesFiniteDifferences) {
  constexpr double kStep = 1.0 / 64;
  for (const Case& drawn : small_cases("jagged_softmax")) {
    const Problem problem(drawn.with({{"dtype", "f32"}, {"fill", "normal"}}));
    const Tensor& x = problem.call().inputs.at("values");
    const Tensor& offsets = problem.call().inputs.at("x_offsets");
    const Settings settings = {{"max_length", drawn.word("max_length")}};
    const auto grad = [](Index i) { return static_cast<double>(i % 7 - 3); };
    const auto direction = [](Index i) { return static_cast<double>(i % 3 - 1); };
    const auto f32 = [&](const auto& value) {
      return Tensor(DType::f32, x.shape(), [=](Index i) { return encode(DType::f32, value(i)); });
    };
    const auto softmax = [&](double step) {
      const Tensor moved = f32([=](Index i) { return x.value(i) + step * direction(i); });
      return evaluate("jagged_softmax", {{"values", moved}, {"x_offsets", offsets}}, settings)
          .at("output");
    };
    const Tensor ahead = softmax(kStep);
    const Tensor behind = softmax(-kStep);
    const Tensor backward =
        evaluate("jagged_softmax_backward",
                 {{"grad_output", f32(grad)}, {"output", softmax(0)}, {"x_offsets", offsets}},
                 settings)
            .at("grad_input");
    double difference = 0;
    double derivative = 0;
    double columns = 0;  // each one's softmax adds up to 1
    for (Index i = 0; i < x.size(); ++i) {
      difference += grad(i) * (ahead.value(i) - behind.value(i)) / (2 * kStep);
      derivative += backward.value(i) * direction(i);
      columns += ahead.value(i);
    }
    // A central difference is off by step^2 / 6 times a third derivative, which is at most 3 x 8.
    EXPECT_NEAR(difference, derivative, columns * 4 * kStep * kStep) << drawn.text();
    EXPECT_NEAR(columns, std::round(columns), 1e-5) << drawn.text();
  }
}

TEST(JaggedSoftmax, MasksMinusInfinityAndSpreadsNan) {
  const Tensors inputs = {{"values", column_of({-kInf, 3, 3, -kInf, kInf, 0, NAN, 0})},
                          {"x_offsets", integers({0, 3, 4, 6, 8})}};
  const auto nan = testing::IsNan();
  EXPECT_THAT(values_of(evaluate("jagged_softmax", inputs).at("output")),
              ElementsAre(0, 0.5, 0.5, nan, nan, nan, nan, nan));
}

/// Rounds every step to `working`, and takes exp as a GPU's fast one does, `ulps` off.
Tensor sloppy_softmax(const Tensor& x, DType working, double ulps) {
  const auto round = [=](double value) { return round_to(working, value); };
  const double largest = std::ranges::max(values_of(x));
  std::vector<double> terms;
  double total = 0;
  for (const double value : values_of(x)) {
    const float power = static_cast<float>(round(value - largest)) * std::numbers::log2e_v<float>;
    const double off = 1 + (terms.size() % 2 == 0 ? ulps : -ulps) * power_of_two(-23);
    total = round(total + terms.emplace_back(round(std::exp2(double{power}) * off)));
  }
  for (double& term : terms) term *= round(1 / total);
  return tensor_of(x.dtype(), x.shape(), terms);
}

TEST(JaggedSoftmax, BoundHoldsTheSloppiestHonestKernel) {
  for (const char* fill : {"ones", "normal", "steep", "high", "ramp", "huge", "tiny"}) {
    for (const DType dtype : kWideFloats) {
      for (const Index length : {1, 2, 7, 300}) {
        const Case c("jagged_softmax", {{"lengths", std::to_string(length)},
                                        {"dtype", std::string(name_of(dtype))},
                                        {"fill", fill}});
        for (const auto& [accumulate, working] :
             {std::pair{"storage", dtype}, {"f32", DType::f32}}) {
          const Call call = Problem(c.with({{"accumulate", accumulate}})).call();
          EXPECT_TRUE(conforms("jagged_softmax", call,
                               {{"output", sloppy_softmax(call.inputs.at("values"), working, 2)}}))
              << c.text() << " " << accumulate;
        }
      }
    }
  }
}

TEST(JaggedSoftmax, BoundExcludesAPoorExponentialAndANarrowSum) {
  const Call wide = Problem(Case::parse("jagged_softmax:v1:lengths=7,fill=normal")).call();
  EXPECT_FALSE(conforms("jagged_softmax", wide,
                        {{"output", sloppy_softmax(wide.inputs.at("values"), DType::f32, 64)}}));
  const Call narrow =
      Problem(Case::parse("jagged_softmax:v1:lengths=300,accumulate=f32,dtype=bf16")).call();
  EXPECT_FALSE(conforms("jagged_softmax", narrow,
                        {{"output", sloppy_softmax(narrow.inputs.at("values"), DType::bf16, 0)}}));
}

TEST(JaggedSoftmaxBackward, BoundHoldsEitherFormButNoLostTerm) {
  for (const DType dtype : kWideFloats) {
    for (const char* fill : {"integers", "normal", "positive"}) {
      const Case c("jagged_softmax_backward", {{"lengths", "9"},
                                               {"dtype", std::string(name_of(dtype))},
                                               {"fill", fill},
                                               {"shares", "factors"}});
      const Call call = Problem(c).call();
      const std::vector<double> g = values_of(call.inputs.at("grad_output"));
      const std::vector<double> y = values_of(call.inputs.at("output"));
      const auto round = [=](double value) { return round_to(dtype, value); };
      double dot = 0;
      double largest = 0;
      for (size_t i = 0; i < g.size(); ++i) {
        dot = round(dot + round(g[i] * y[i]));
        largest = std::max(largest, std::fabs(g[i] * y[i]));
      }
      const auto accepts = [&](auto element) {
        const Tensor got(dtype, {9, 1}, [&](Index i) { return encode(dtype, element(i)); });
        return conforms("jagged_softmax_backward", call, {{"grad_input", got}});
      };
      EXPECT_TRUE(accepts([&](Index i) { return round(g[i] - dot) * y[i]; })) << c.text();
      EXPECT_TRUE(accepts([&](Index i) { return round(g[i] * y[i]) - round(dot * y[i]); }))
          << c.text();
      EXPECT_FALSE(accepts([&](Index i) { return (g[i] - dot + largest) * y[i]; })) << c.text();
    }
  }
}

TEST(DenseToJagged, UndoesJaggedToPaddedDense) {
  for (const Case& drawn : small_cases("jagged_to_padded_dense", 80)) {
    Tensors inputs = Problem(drawn.with({{"slack", "0"}})).call().inputs;
    inputs.erase("max_lengths");  // so that nothing is cut
    inputs.emplace(
        "dense", evaluate("jagged_to_padded_dense", inputs, {{"padding_value", "7"}}).at("output"));
    const Tensor back = evaluate("dense_to_jagged", inputs).at("output");
    const Tensor& values = inputs.at("values");
    ASSERT_EQ(back.shape(), values.shape()) << drawn.text();
    for (Index i = 0; i < values.size(); ++i)
      ASSERT_EQ(back.bits(i), values.bits(i)) << drawn.text();
  }
}

TEST(DenseToJagged, CutRowsComeBackAsZeros) {
  Tensors inputs = {{"values", tensor_of(DType::f32, {4}, {1, 2, 3, 4})},
                    {"offsets", integers({0, 3, 4})},
                    {"max_lengths", integers({2})},
                    {"total_L", integers({5})}};
  inputs.emplace("dense",
                 evaluate("jagged_to_padded_dense", inputs, {{"padding_value", "7"}}).at("output"));
  EXPECT_THAT(values_of(inputs.at("dense")), ElementsAre(1, 2, 4, 7));
  EXPECT_THAT(values_of(evaluate("dense_to_jagged", inputs).at("output")),
              ElementsAre(1, 2, 0, 4, 0));
}

TEST(JaggedOffsets, AreRefusedIfTheyFallOverrunOrStartLate) {
  for (const auto& [offsets, message] : std::vector<std::pair<std::vector<Index>, std::string>>{
           {{0, 2, 1}, "x_offsets[2] = 1 falls"},
           {{0, 4}, "x_offsets[1] = 4 overruns"},
           {{1, 3}, "x_offsets[0] = 1"},
           {{}, "'x_offsets' is empty"}}) {
    const Tensors inputs = {{"values", column_of({1, 2, 3})}, {"x_offsets", integers(offsets)}};
    EXPECT_THAT([&] { evaluate("jagged_softmax", inputs); }, refuses(message));
  }
  const Tensors nested = {{"values", column_of({1, 2})},
                          {"offsets.0", integers({0, 2})},
                          {"offsets.1", integers({0, 2})}};
  EXPECT_THAT([&] { evaluate("jagged_to_padded_dense", nested); },
              refuses("offsets.0[1] = 2 overruns"));
  const Tensors misfit = {{"dense", column_of({1, 2})}, {"x_offsets", integers({0, 1})}};
  EXPECT_THAT([&] { evaluate("dense_to_jagged", misfit); }, refuses("a batch of 1"));
}

TEST(SubwarpReduce, HalvesCombineIntoTheWhole) {
  for (const Case& drawn : small_cases("subwarp_reduce")) {
    const Index width = drawn.integer("width");
    if (width == 1) continue;
    const Problem whole(drawn.with({{"dtype", "f32"}, {"fill", "integers"}}));
    const Tensors halves =
        evaluate("subwarp_reduce", whole.call().inputs, {{"width", std::to_string(width / 2)}});
    for (const Answer& answer : whole.answers()) {
      const Tensors pairs =
          evaluate("subwarp_reduce", {{"x", halves.at(answer.name)}}, {{"width", "2"}});
      EXPECT_EQ(values_of(pairs.at(answer.name)), values_of(answer.value)) << drawn.text();
    }
  }
}

TEST(SubwarpReduce, MaximumDropsNanAndPrefersPositiveZero) {
  const Tensor x = tensor_of(DType::f32, {7}, {NAN, -2, 0.0, -0.0, -0.0, 0.0, NAN});
  const Tensor most = evaluate("subwarp_reduce", {{"x", x}}, {{"width", "2"}}).at("max");
  EXPECT_THAT(values_of(most), ElementsAre(-2, 0, 0, testing::IsNan()));
  EXPECT_EQ(most.bits(1) | most.bits(2), 0);
}

}  // namespace
}  // namespace kcts
