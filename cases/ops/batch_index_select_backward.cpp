#include "cases/ops/shared/flat_tables.hpp"

namespace kcts {
namespace {

/// The exact fill, thinned down each column of each table's picked rows.
Tensor exact_grad(const Case& c, const Problem& problem) {
  std::vector<RowMember> tables = RowMember::all_of(c);
  if (c.flag("permute_output_dim_0_1")) {  // they form one matrix
    for (size_t i = 1; i < tables.size(); ++i) tables[0].cols += tables[i].cols;
    tables.resize(1);
  }
  std::vector<Tensor> parts;
  parts.reserve(tables.size());
  for (const RowMember& table : tables) {
    parts.push_back(thinned_integers(c.dtype("dtype"), {table.count, table.cols},
                                     problem.key(member_name("grad_output", parts.size())), 0,
                                     ceil_div(table.count, kExactBf16Terms), problem.seed()));
  }
  return laid_end_to_end(c.dtype("dtype"), std::move(parts));
}

void build(const Case& c, Problem& problem) {
  const FlatSizes sizes = build_flat_tables(c, problem);
  Problem::sort_indices(problem.call().input("indices").size());
  if (c.word("fill") != "integers")
    return problem.fill_input("grad_output", {sizes.picked_elements});
  problem.add_input("grad_output", exact_grad(c, problem));
}

const Registration<Family> registration(flat_tables_family("batch_index_select_backward", build,
                                                           kSumFills));

}  // namespace
}  // namespace kcts
