#include "cases/families/family.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("groups") * kMx4Bytes};
  const Tensor data = filled(c.word("fill"), DType::e2m1, shape, problem.key("q"), DType::e2m1);
  const Tensor scales = exponent_bytes(c.word("exponents"), shape, problem.key("scale"));
  const auto byte = [=](Index i) {
    return (i % kMx4Bytes == kMx4Bytes - 1 ? scales : data).bits(i);
  };
  problem.add_input("q", {DType::u8, shape, byte});
}

const Registration<Family> registration(
    {.name = "dequantize_mx4",
     .shape = {size_field("rows", "of q"),
               size_field("groups", "of 32 elements, in a row", {.units = {8}})},
     .data = {layout_field("q"), layout_field("y"),
              Field(Attribute::choice("exponents", kExponentFills,
                                      "the values of the groups' scales"))
                  .mostly("near_one", 0),
              fill_field({"ones", "bits"}, {"q"}), rank_field(2, {"rows"}, {"q"})},
     .build = build,
     .cost = "32*rows*groups",
     .limits = {"to=bf16"}});

}  // namespace
}  // namespace kcts
