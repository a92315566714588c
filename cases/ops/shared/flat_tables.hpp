// What the cases of batch_index_select and its backward share: RowMember's tables, laid end to end.
#pragma once

#include "cases/ops/shared/row_members.hpp"

namespace kcts {

struct FlatSizes {
  Index table_elements = 0;
  Index picked_elements = 0;
};

Family flat_tables_family(const std::string& name, void (*build)(const Case&, Problem&),
                          const Names& fills);
/// Adds the indices and the three lists of sizes to the problem.
FlatSizes build_flat_tables(const Case& c, Problem& problem);

/// One vector of the elements of all `parts`.
Tensor laid_end_to_end(DType dtype, std::vector<Tensor> parts);

}  // namespace kcts
