#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of the grouped GEMMs share.
///
/// `groups` has each group's size along the dimension that the layout splits, which then ignores
/// its own field (m, n or k) except as a tail past the last offset. For 3d3d only its length
/// counts.
struct ProductShape {
  explicit ProductShape(const Case& c);

  static std::vector<Attribute> shape_fields();
  /// `more` follows `layout` and precedes the storage layouts and the fill.
  static std::vector<Attribute> data_fields(const std::vector<Attribute>& more);
  static void draw(Draw& draw);
  static Edges edges();
  /// For operands as wide as `dtype`. `fields` is added to each case.
  static LargeCases large(DType dtype, const std::string& fields);

  /// Adds `a`, `b` and `offsets`, and lays out `out`.
  void build(const Case& c, Problem& problem, DType a_type, DType b_type) const;

  std::string layout;
  std::vector<Index> ends;
  Index groups;
  Index m;
  Index n;
  Index k;
  Index longest_sum;
};

/// The type of the second FP8 operand: `format`, or if `mixed` the other one of its flavour.
DType second_format(const Case& c);

}  // namespace kcts
