#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const ProductShape shape(c);
  shape.add_matrices(problem);
  shape.add_groups(problem);
}

Family family() {
  Family family =
      ProductShape::family("grouped_mm", build, {type_field("dtype", {"a", "b"})}, ",dtype=bf16");
  family.large.push_back({"groups=0/66/5,n=130,k=1056,dtype=f16,b=transposed,fill=normal"});
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
