// Holds the tiles of a grouped GEMM to its definition, on each instruction set there is.
#include "analysis_of.hpp"
#include "calls.hpp"
#include "each_isa.hpp"
#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

/// Element (row, col) of a matrix, or of one in a stack of them.
double element_of(const Tensor& tensor, Index group, Index row, Index col) {
  const Index origin = tensor.rank() == 3 ? group * tensor.row_size() : 0;
  return tensor.value(origin + row * tensor.shape().back() + col);
}

Sum plain_sum(const Tensors& inputs, const GroupedProduct::Position& at, Range depth) {
  Sum sum;
  for (Index k = depth.first; k < depth.end; ++k) {
    const double term =
        element_of(inputs.at("a"), at.group, at.row, k) *
        element_of(inputs.at("scale_a"), at.group, at.row, k / kScaleBlock) *
        element_of(inputs.at("b"), at.group, k, at.col) *
        element_of(inputs.at("scale_b"), at.group, k / kScaleBlock, at.col / kScaleBlock);
    sum.add(term);
  }
  return sum;
}

void expect_blockwise_sums(const Case& c) {
  SCOPED_TRACE(c.text());
  Problem problem(c);
  problem.store_inputs();
  const GroupedProduct product(problem.call());
  const Answer& answer = problem.answers().front();
  const Analysis analysis = analysis_of(answer);
  for (Index i = 0; i < answer.value.size(); i += 211) {
    const GroupedProduct::Position at = product.position(i);
    const Sum plain = plain_sum(problem.call().inputs, at, product.extent(at.group).depth);
    const Sum fast = analysis.sum(i);
    ASSERT_NEAR(fast.value(), plain.value(), plain.magnitude * plain.length * 0x1p-52) << i;
    // It counts subnormal operands as least normals, so it may be a little larger.
    ASSERT_GE(fast.magnitude, plain.magnitude * (1 - 0x1p-40)) << i;
    ASSERT_LE(fast.magnitude, plain.magnitude * 1.05) << i;
    ASSERT_LE(fast.quantum, plain.quantum) << i;
    ASSERT_GE(fast.nonzero, plain.nonzero) << i;
  }
}

void expect_tiles_as_defined(const Case& c) {
  SCOPED_TRACE(c.text());
  Problem problem(c);
  problem.store_inputs();
  const Answer& answer = problem.answers().front();
  if (!answer.summation) FAIL() << "the output is not a sum";
  const GroupedProduct& product = *std::get<Products>(*answer.summation);
  const Analysis analysis = analysis_of(answer);
  const Index size = answer.value.size();
  for (Index i = size - 1; i >= 0; i -= 1 + size / 97) {
    const GroupedProduct::Position at = product.position(i);
    if (at.group == product.groups()) continue;
    const double defined = product.exact(at);
    const Sum fast = analysis.sum(i);
    // Only scaled terms are inexact in f64, so only there does it show that a multiply is fused.
    const double slack =
        product.scales_terms() ? fast.magnitude * static_cast<double>(fast.length) * 0x1p-52 : 0;
    ASSERT_THAT(fast.value(), testing::NanSensitiveDoubleNear(defined, slack)) << "element " << i;
  }
}

class Tiles : public EachIsa {};

TEST_P(Tiles, GiveTheBitsOfTheDefinitionInGeneratedCases) {
  for (const char* op : {"scaled_grouped_mm", "grouped_mm", "fp8_gemv"}) {
    for (Index number = 0; number < 60; ++number) {
      expect_tiles_as_defined(draw_case(op, 5, number, {1 << 14}));
    }
  }
}

TEST_P(Tiles, GiveThePlainSumsUnderScalesThatAreNoPowersOfTwo) {
  for (const char* shape :
       {"groups=5/0/135,n=530,k=300", "groups=70/0/200,m=9,n=140,layout=2d2d",
        "groups=70/0/200,m=9,k=260,layout=3d2d", "groups=1x2,m=9,n=140,k=129,layout=3d3d"}) {
    expect_blockwise_sums(Case::parse(fmt::format(
        "scaled_grouped_mm:v1:{},scaling=blockwise,scales=factors,fill=normal", shape)));
  }
}

INSTANTIATE_TEST_SUITE_P(, Tiles, EachIsa::all(), EachIsa::name);

}  // namespace
}  // namespace kcts
