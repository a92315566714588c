#include "cases/ops/shared/quantized.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const bool needs_counts = draw.is_pinned("counts") || draw.is_pinned("count_type");
  if (needs_counts) draw.set("experts", 3);
  if (draw.is_pinned("rank") || (draw.is_pinned("block") && draw.word("block") == "tensor"))
    draw.set("experts", 0);
  if (draw.word("experts") == "0") return;
  draw.set("rank", 2);
  if (draw.word("block") == "tensor") draw.set("block", "1x128");
}

void build(const Case& c, Problem& problem) {
  const Index experts = c.integer("experts");
  const Index rows = c.integer("rows");
  const Index width = element_count({2, c.integer("cols")});
  add_given_scale(c, problem);
  if (experts == 0) return problem.fill_input("x", {rows, width});
  require(c.integer("rank") == 2, "with experts, x is [E, T, 2*H], and rank does not apply");
  require(rows <= INT32_MAX, "an expert has at most 2^31 - 1 rows");
  problem.fill_input("x", {experts, rows, width});
  const auto count = [rows, kind = c.word("counts"), key = problem.key("counts")](Index e) -> Bits {
    if (kind == "random") return mix(key, e) % (rows + 1);
    return kind == "full" || (e + key) % 2 == 0 ? rows : 0;
  };
  problem.add_input("counts",
                    Tensor(c.dtype("count_type"), {experts}, count).known_below(rows + 1));
}

const Registration<Family> registration(
    {.name = "silu_mul_quantize",
     .shape = matrix_fields({128}, kWalked),  // a whole row may share a scale
     .data = joined(fused_fields({"x"}, {"q"}),
                    {count_field("experts", "0", "unless 0, each has that many rows and a count",
                                 {"1", "2", "3", "9", "65"}),
                     Field(Attribute::choice("counts", {"full", "random", "some_empty"},
                                             "the rows that each expert uses"))
                         .mostly("random", 30),
                     type_field("count_type", {"counts"})}),
     .build = build,
     .cost = "4*experts*rows*cols+32*experts*rows",
     .draw = draw,
     .edges = {{"masked rows of several groups", "experts=3,rows=5,cols=259,counts=random"},
               {"a long row with one scale", "rows=2,cols=2500,block=row"}},
     .limits = {"dtype=bf16"},
     .large = {{"rows=1024,cols=2048,dtype=bf16,fill=normal"},
               {"experts=8,rows=128,cols=2048,counts=random,dtype=bf16,fill=normal"},
               {"experts=65537,rows=2,cols=17,counts=random,dtype=bf16,fill=normal"},
               {"experts=3,rows=2,cols=3,counts=random,fill=normal,spaced=counts,spacing=far",
                LargeCase::When::sampled_gate}}});

}  // namespace
}  // namespace kcts
