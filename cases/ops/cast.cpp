#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  if (c.word("fill") != "sweep") return problem.fill_input("x", shape, c.dtype("to"));
  // Bit patterns in order. Successive seeds go on where the last left off.
  const Bits first = static_cast<Bits>(problem.seed()) * element_count(shape);
  problem.add_input("x", Tensor::counting(c.dtype("from"), shape, first));
}

LargeCases large() {
  LargeCases cases = {{"rows=1,cols=4362076161,from=e5m2,to=e4m3fnuz,fill=bits"}};
  for (const DType from : kCastTypes) {
    const Index patterns = Index{1} << (8 * format_of(from).bytes);
    const Index piece = std::min<Index>(patterns, 1 << 27);
    for (const DType to : kCastTypes) {
      for (const char* saturation : {"all", "finite", "none"}) {
        if (to == from || (!is_fp8(to) && saturation != std::string("all"))) continue;
        for (Index seed = 0; seed < patterns / piece; ++seed) {
          cases.push_back(
              {fmt::format("rows=1,cols={},from={},to={},saturation={},fill=sweep,seed={}", piece,
                           name_of(from), name_of(to), saturation, seed),
               LargeCase::When::exhaustive});
        }
      }
    }
  }
  return cases;
}

const Registration<Family> registration(
    {.name = "cast",
     .shape = matrix_fields({4}),
     .data = {type_field("from", {"x"}).mostly("f32", 25), layout_field("x"), layout_field("y"),
              fill_field(joined(kValueFills, {"sweep"}), {"x"}),
              rank_field(2, {"rows", "cols"}, {"x"})},
     .build = build,
     .draw =
         [](Draw& draw) {
           if (draw.word("to") == "f32") draw.set("from", draw.pick(names_of(kCastTypes)));
         },
     .limits = {"from=f32,to=e4m3fn", "from=e4m3fn,to=bf16,fill=bits"},
     .large = large()});

}  // namespace
}  // namespace kcts
