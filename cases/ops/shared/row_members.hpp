#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of group_index_select, batch_index_select and their backwards share. Each member
/// has a table of `rows` x `cols` and `count` indices into it.
struct RowMember {
  Index rows;
  Index cols;
  Index count;

  /// A backward is one whose `fills` have the exact one.
  static Family family(const std::string& name, void (*build)(const Case&, Problem&),
                       const Names& fills);
  /// The same, for tensors that come as lists.
  static Family group_family(const std::string& name, void (*build)(const Case&, Problem&),
                             const Names& fills);

  static std::vector<RowMember> all_of(const Case& c);
  /// Those, after laying out the members of `table` and `picked` and adding their indices.
  static std::vector<RowMember> build(const Case& c, Problem& problem, const std::string& table,
                                      const std::string& picked);
};

}  // namespace kcts
