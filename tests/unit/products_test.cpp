#include "calls.hpp"
#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

Tensor constant(DType dtype, const Shape& shape, double value = 1) {
  return {dtype, shape, [=](Index) { return encode(dtype, value); }};
}

TEST(ScaledGroupedMm, AGroupMayStartInsideAScaleBlock) {
  const Tensors inputs = {{"a", constant(DType::e4m3fn, {1, 130})},
                          {"b", constant(DType::e4m3fn, {130, 1})},
                          {"scale_a", tensor_of(DType::f32, {1, 2}, {1, 4})},
                          {"scale_b", tensor_of(DType::f32, {2, 1}, {1, 8})},
                          {"offsets", Tensor::of_integers(DType::i32, {100, 130})}};
  EXPECT_THAT(values_of(evaluate("scaled_grouped_mm", inputs).at("out")),
              ElementsAre(100, 28 + 2 * 32));
}

TEST(ScaledGroupedMm, RefusesBlockScalesOfTheWrongShape) {
  const Tensors inputs = {{"a", constant(DType::e4m3fn, {1, 2, 129})},
                          {"b", constant(DType::e4m3fn, {1, 129, 3})},
                          {"scale_a", constant(DType::f32, {1, 2, 1})},
                          {"scale_b", constant(DType::f32, {1, 1, 1})}};
  EXPECT_THAT([&] { evaluate("scaled_grouped_mm", inputs); },
              refuses("shapes [1,2,2] and [1,2,1]"));
}

TEST(GroupedMm, RefusesBadOffsetsAndMixedTypes) {
  const auto with = [](DType b, const std::vector<Index>& offsets) {
    return [=] {
      evaluate("grouped_mm", {{"a", constant(DType::bf16, {4, 2})},
                              {"b", constant(b, {2, 2, 2})},
                              {"offsets", Tensor::of_integers(DType::i64, offsets)}});
    };
  };
  EXPECT_THAT(with(DType::bf16, {3, 2}), refuses("offsets[1] = 2 falls"));
  EXPECT_THAT(with(DType::bf16, {3, 5}), refuses("offsets[1] = 5 overruns"));
  EXPECT_THAT(with(DType::f16, {3, 4}), refuses("'b' has type f16, but must be bf16"));
}

TEST(Fp8Gemv, EqualsAScaledProductWithOneGroup) {
  for (const Case& drawn : small_cases("fp8_gemv")) {
    const Problem problem(
        drawn.with({{"fill", "integers"}, {"scales", "powers"}, {"scale_rank", "1"}}));
    const Tensors& in = problem.call().inputs;
    const Tensors grouped = evaluate(
        "scaled_grouped_mm", {{"a", in.at("x")},
                              {"b", in.at("w").transposed()},
                              {"scale_a", in.at("x_scale")},
                              {"scale_b", in.at("w_scale")},
                              {"offsets", Tensor::of_integers(DType::i32, {drawn.integer("k")})}});
    EXPECT_EQ(values_of(grouped.at("out")), values_of(problem.answers()[0].value)) << drawn.text();
  }
}

TEST(Fp8Gemv, RefusesWhatItsContractLeavesOut) {
  const auto with = [](Index m, DType w_type, Index w_depth, Index w_scales) {
    return [=] {
      evaluate("fp8_gemv", {{"x", constant(DType::e4m3fn, {m, 8})},
                            {"w", constant(w_type, {2, w_depth})},
                            {"x_scale", constant(DType::f32, {m, 1})},
                            {"w_scale", constant(DType::f32, {w_scales})}});
    };
  };
  EXPECT_THAT(with(5, DType::e4m3fn, 8, 2), refuses("'x' has 5 rows"));
  EXPECT_THAT(with(4, DType::e4m3fnuz, 8, 2), refuses("both must be OCP, or both FNUZ"));
  EXPECT_THAT(with(4, DType::e4m3fn, 7, 2), refuses("'w' has shape [2,7]"));
  EXPECT_THAT(with(4, DType::e4m3fn, 8, 3), refuses("'w_scale' has shape [3]"));
}

}  // namespace
}  // namespace kcts
