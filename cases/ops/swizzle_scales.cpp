#include "cases/families/family.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  problem.fill_input("scale", {c.integer("rows"), c.integer("cols")});
}

const Registration<Family> registration(
    {.name = "swizzle_scales",
     .shape = {size_field("rows", "R", {.units = {16, 128}}),
               size_field("cols", "C", {.is_width = true, .units = {4}, .reach = kWalked})},
     .data = {type_field("format", {"scale"}), layout_field("scale"), layout_field("scale_out"),
              fill_field({"bits"}, {"scale"})},
     .build = build,
     .cost = "rows*cols+8*rows+64*cols",
     .edges = {{"several tiles each way", "rows=259,cols=19,swizzle=128x4"},
               {"several of AMD's tiles each way", "rows=259,cols=19,swizzle=gfx950"}},
     .large = {{"rows=16384,cols=448"}}});

}  // namespace
}  // namespace kcts
