#include "calls.hpp"
#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;

Tensor constant(DType dtype, const Shape& shape, double value = 1) {
  return {dtype, shape, [=](Index) { return encode(dtype, value); }};
}

struct Span {
  Index first;
  Index count;
};

/// A window of a matrix, or of one matrix of a stack, as a stack of one.
Tensor window(const Tensor& tensor, Index group, Span rows, Span cols) {
  const Index width = tensor.shape().back();
  const Index start = tensor.rank() == 3 ? group * tensor.row_size() : 0;
  return {tensor.dtype(), {1, rows.count, cols.count}, [=](Index i) {
            return tensor.bits(start + (rows.first + i / cols.count) * width + cols.first +
                               i % cols.count);
          }};
}

/// Calls `visit(group, rows, depth, cols)` with each group's part of the operands.
template <class Visit>
void for_each_group(const ProductShape& shape, Visit visit) {
  for (Index group = 0; group < shape.groups; ++group) {
    const Index first = group == 0 ? 0 : shape.ends[group - 1];
    const auto span = [&](const char* layout, Index whole) {
      return shape.layout == layout ? Span{first, shape.ends[group] - first} : Span{0, whole};
    };
    visit(group, span("2d3d", shape.m), span("2d2d", shape.k), span("3d2d", shape.n));
  }
}

/// FP8 values times the scales of their blocks, in bf16.
Tensor dequantized(const Tensor& q, const Tensor& scales, Index block_rows) {
  const Index rows = q.dim(q.rank() - 2);
  const Index cols = q.shape().back();
  return {DType::bf16, q.shape(), [=](Index i) {
            const Index line =
                i / cols / rows * ceil_div(rows, block_rows) + i / cols % rows / block_rows;
            return encode(DType::bf16,
                          q.value(i) * scales.value(line * ceil_div(cols, 128) + i % cols / 128));
          }};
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
    const Problem problem(drawn.with({{"fill", "integers"}, {"scales", "powers"}}));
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
