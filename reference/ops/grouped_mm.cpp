#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

Answers reference(const Call& call) {
  const DType dtype = call.input("a", kWideFloats).dtype();
  return {GroupedProduct(call, {dtype}).answer("out", dtype)};
}

const Registration<Op> registration({.name = "grouped_mm",
                                     .summary = "a, b, offsets -> out",
                                     .attributes = {},
                                     .reference = reference});

}  // namespace
}  // namespace kcts
