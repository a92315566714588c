#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of group_index_select, batch_index_select and their backwards share. Each member
/// has a table of `rows` x `cols` and `count` indices into it.
struct RowMember {
  Index rows;
  Index cols;
  Index count;
  std::string table_layout;
  std::string picked_layout;

  static std::vector<Attribute> shape_fields();
  static std::vector<Attribute> data_fields(const std::vector<std::string>& fills);
  static void draw(Draw& draw, bool equal_counts = false);
  static Edges edges();
  /// Those, and the runs of equal indices by which a backward chooses its kernel.
  static Edges backward_edges();
  /// `fields` is added to each case.
  static LargeCases large(const std::string& fields);

  /// The sizes and layouts.
  static std::vector<RowMember> all_of(const Case& c);
  /// Those, and adds every member's indices to the problem.
  static std::vector<RowMember> build(const Case& c, Problem& problem);
};

}  // namespace kcts
