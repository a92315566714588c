// Holds the tiles of the blockwise product to its formula, on each instruction set there is.
#include "calls.hpp"
#include "reference/numbers/vectorised.hpp"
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
    sum.add({term, std::fabs(term)});
  }
  return sum;
}

void expect_tiles_as_defined(const Case& c) {
  SCOPED_TRACE(c.text());
  Problem problem(c);
  problem.store_inputs();
  const GroupedProduct product(problem.call());
  const Answer& answer = problem.answers().front();
  if (!answer.summation) FAIL() << "the output is not a sum";
  for (Index i = 0; i < answer.value.size(); i += 211) {
    const GroupedProduct::Position at = product.position(i);
    const Sum plain = plain_sum(problem.call().inputs, at, product.extent(at.group).depth);
    const Sum fast = answer.summation->sum(i);
    ASSERT_NEAR(fast.value(), plain.value(), plain.magnitude * plain.length * 0x1p-52) << i;
    // It counts subnormal operands as least normals, so it may be a little larger.
    ASSERT_GE(fast.magnitude, plain.magnitude * (1 - 0x1p-40)) << i;
    ASSERT_LE(fast.magnitude, plain.magnitude * 1.05) << i;
    ASSERT_LE(fast.quantum, plain.quantum) << i;
    ASSERT_GE(fast.nonzero, plain.nonzero) << i;
  }
}

TEST(BlockwiseProduct, TilesGiveThePlainSumsUnderScalesThatAreNoPowersOfTwo) {
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (isa > widest_isa()) continue;
    chosen_isa() = isa;
    for (const char* shape :
         {"groups=5/0/135,n=530,k=300", "groups=70/0/200,m=9,n=140,layout=2d2d",
          "groups=70/0/200,m=9,k=260,layout=3d2d", "groups=1x2,m=9,n=140,k=129,layout=3d3d"}) {
      expect_tiles_as_defined(Case::parse(fmt::format(
          "scaled_grouped_mm:v1:{},scaling=blockwise,scales=factors,fill=normal", shape)));
    }
  }
  chosen_isa() = widest_isa();
}

}  // namespace
}  // namespace kcts
