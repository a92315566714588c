#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  problem.add_work(shape[0] * c.integer("width"));
  // 64 terms of at most 2 are exact in every type.
  if (c.word("fill") != "negative") return problem.fill_summed_input("x", shape, 1, 64, 64);
  // Shows a maximum that starts from 0, or pads with it. Zeros of both signs are among them.
  const DType dtype = c.dtype("dtype");
  const Tensor x = filled("sparse", dtype, shape, problem.key("x"), dtype);
  const Tensor sizes = filled("positive", dtype, shape, problem.key("sizes"), dtype);
  const auto element = [=](Index i) {
    return encode(dtype, x.value(i) == 0 ? -sizes.value(i) : 0 * x.value(i));
  };
  problem.add_input("x", {dtype, shape, element});
}

const Registration<Family> registration(
    {.name = "subwarp_reduce",
     .shape = matrix_fields({}),
     .data = {type_field("dtype", {"x"}), layout_field("x"), layout_field("out", {"sum", "max"}),
              fill_field(joined(kSumFills, {"negative", "nan_rows"}), {"x"}),
              rank_field(2, {"rows"}, {"x"})},
     .build = build,
     .cost = "4*rows*cols+4*rows*width",
     .edges = {{"the last wave has idle groups", "rows=3,cols=20,width=8"}},
     .limits = {"width=16,accumulate=f32,fill=normal"},
     .large = {{"rows=4096,cols=4096,width=32,dtype=bf16,accumulate=f32,fill=normal"}}});

}  // namespace
}  // namespace kcts
