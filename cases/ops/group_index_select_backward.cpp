#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  RowMember::draw(draw);
  if (draw.one_in(3)) draw.set("fill", "integers");
}

void build(const Case& c, Problem& problem) {
  const std::vector<RowMember> members = RowMember::build(c, problem);
  for (size_t i = 0; i < members.size(); ++i) {
    problem.fill_summed_input(member_name("grad", i), c.word("fill"), c.dtype("dtype"),
                              {members[i].count, members[i].cols}, members[i].picked_layout, 0,
                              members[i].count, kExactBf16Terms);
    problem.lay_out(member_name("grad_input", i), members[i].table_layout);
  }
  problem.add_input("rows", Tensor::of_integers(DType::i64, c.list("rows")));
}

LargeCases large() { return RowMember::large(",fill=uniform"); }

const Registration<Family> registration({.name = "group_index_select_backward",
                                         .shape = RowMember::shape_fields(),
                                         .data = RowMember::data_fields(kSumFills),
                                         .draw = draw,
                                         .build = build,
                                         .edges = RowMember::backward_edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
