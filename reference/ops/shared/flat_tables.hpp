#pragma once

#include "reference/ops/shared/rows.hpp"

namespace kcts {

/// The arrangement that batch_index_select and its backward share: row-major tables laid end to
/// end in one vector, their index lists in another, and the picked rows in a third.
/// Each `first_` list has an entry for each table, and then the total.
struct FlatTables {
  static Attribute permute_attribute();
  /// `first`, and then the indices and the lists of sizes.
  static std::vector<Operand> inputs_after(const Operand& first);

  /// Refuses sizes that disagree, and indices outside their own table.
  explicit FlatTables(const Call& call);

  [[nodiscard]] Index cols(Index table) const { return first_col[table + 1] - first_col[table]; }
  /// Where the row that entry `pick` of `indices` picks from `table` starts, among the picked rows.
  [[nodiscard]] Index picked_row(Index table, Index pick) const;

  Tensor indices;
  /// The picked rows form a matrix, in which each table has a band of columns. Otherwise each
  /// table's picked rows follow the last table's.
  bool permuted;
  std::vector<Index> first_pick = {0};
  std::vector<Index> first_row = {0};
  std::vector<Index> first_col = {0};
  std::vector<Index> first_element = {0};
  std::vector<Index> first_picked_element = {0};
};

}  // namespace kcts
