#pragma once

#include "cases/family.hpp"

namespace kcts {

/// What the cases of group_index_select and its backward share. Each member has a table of
/// `rows` x `cols` and `count` indices into it.
struct RowMember {
  Index rows;
  Index cols;
  Index count;
  std::string table_layout;
  std::string picked_layout;

  static std::vector<Attribute> shape_fields();
  static std::vector<Attribute> data_fields(const std::vector<std::string>& fills);
  static void draw(Draw& draw);
  static Edges edges();
  /// `fields` is added to each case.
  static LargeCases large(const std::string& fields);

  /// Adds every member's indices to the problem.
  static std::vector<RowMember> build(const Case& c, Problem& problem);
};

}  // namespace kcts
