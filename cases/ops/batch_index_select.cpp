#include "cases/ops/shared/flat_tables.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const FlatSizes sizes = build_flat_tables(c, problem);
  problem.fill_input("inputs", {sizes.table_elements});
  problem.pick_from("inputs", sizes.picked_elements);
}

const Registration<Family> registration(flat_tables_family("batch_index_select", build,
                                                           {"ramp", "edges", "bits"}));

}  // namespace
}  // namespace kcts
