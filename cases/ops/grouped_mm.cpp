#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  ProductShape(c).build(c, problem, c.dtype("dtype"), c.dtype("dtype"));
}

LargeCases large() {
  LargeCases cases = ProductShape::large(DType::bf16, ",dtype=bf16");
  for (LargeCase& c : cases) c.when = LargeCase::When::sampled_gate;
  cases.push_back({"groups=0/66/5,n=130,k=1056,dtype=f16,b=transposed,fill=normal",
                   LargeCase::When::every_gate});
  return cases;
}

const Registration<Family> registration(
    {.name = "grouped_mm",
     .shape = ProductShape::shape_fields(),
     .data = ProductShape::data_fields({dtype_field("dtype", kWideFloats, "a and b")}),
     .draw = ProductShape::draw,
     .build = build,
     .edges = ProductShape::edges,
     .large = large});

}  // namespace
}  // namespace kcts
