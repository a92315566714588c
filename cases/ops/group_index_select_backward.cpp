#include "cases/ops/shared/row_members.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const std::vector<RowMember> members = RowMember::build(c, problem, "grad_input", "grad");
  for (size_t i = 0; i < members.size(); ++i) {
    const Index count = members[i].count;
    Problem::sort_indices(count);
    problem.fill_summed_input(member_name("grad", i), {count, members[i].cols}, 0, count);
  }
  problem.add_sizes("rows", c.list("rows"));
}

const Registration<Family> registration(RowMember::group_family("group_index_select_backward",
                                                                build, kSumFills));

}  // namespace
}  // namespace kcts
