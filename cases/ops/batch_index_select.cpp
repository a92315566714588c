#include "cases/ops/shared/flat_tables.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_flat_tables(draw);
  if (!draw.one_in(8)) draw.set("fill", "bits");
}

void build(const Case& c, Problem& problem) {
  const FlatSizes sizes = build_flat_tables(c, problem);
  problem.fill_input("inputs", c.word("fill"), c.dtype("dtype"), {sizes.table_elements},
                     c.word("table"));
  problem.pick_from("inputs", sizes.picked_elements);
  problem.lay_out("output", c.word("picked"));
}

LargeCases large() { return large_flat_tables(",fill=bits"); }

const Registration<Family> registration({.name = "batch_index_select",
                                         .shape = RowMember::shape_fields(),
                                         .data = RowMember::data_fields({"ramp", "edges", "bits"}),
                                         .draw = draw,
                                         .build = build,
                                         .edges = RowMember::edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
