#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const std::vector<RowMember> members = RowMember::build(c, problem, "input", "output");
  for (size_t i = 0; i < members.size(); ++i) {
    problem.fill_input(member_name("input", i), {members[i].rows, members[i].cols});
    problem.pick_from(member_name("input", i), element_count({members[i].count, members[i].cols}));
  }
}

Family family() {
  Family family = RowMember::group_family("group_index_select", build, {"ramp", "edges", "bits"});
  family.large.push_back(
      {"count=4096,rows=4300000,cols=1024,dtype=f16,pattern=reversed,fill=bits"});
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
