#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  RowMember::draw(draw);
  if (!draw.one_in(8)) draw.set("fill", "bits");  // every element differs, and NaNs have payloads
}

void build(const Case& c, Problem& problem) {
  const std::vector<RowMember> members = RowMember::build(c, problem);
  for (size_t i = 0; i < members.size(); ++i) {
    problem.fill_input(member_name("input", i), c.word("fill"), c.dtype("dtype"),
                       {members[i].rows, members[i].cols}, members[i].table_layout);
    problem.pick_from(member_name("input", i), element_count({members[i].count, members[i].cols}));
    problem.lay_out(member_name("output", i), members[i].picked_layout);
  }
}

LargeCases large() {
  LargeCases cases = RowMember::large(",fill=bits");
  cases.push_back({"count=8388609,rows=4096,cols=1024,dtype=f16,pattern=random,fill=bits"});
  cases.push_back({"count=4096,rows=4300000,cols=1024,dtype=f16,pattern=reversed,fill=bits",
                   LargeCase::When::every_gate});
  return cases;
}

const Registration<Family> registration({.name = "group_index_select",
                                         .shape = RowMember::shape_fields(),
                                         .data = RowMember::data_fields({"ramp", "edges", "bits"}),
                                         .draw = draw,
                                         .build = build,
                                         .edges = RowMember::edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
