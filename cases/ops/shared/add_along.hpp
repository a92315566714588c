#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of index_add and scatter_add share. Along `dim`, `dst` has `rows` entries and the
/// index has `count`. A matrix's other axis has `cols`; at rank 3 the other two have `planes` and
/// `cols`. `start` is the fill of `dst`.
struct AddAlongCase {
  static std::vector<Attribute> shape_fields();
  static std::vector<Attribute> data_fields();
  static void draw(Draw& draw);
  static Edges edges();
  /// `dst` at the limits of 32 bits, and sizes around the grid's. Each op adds its own for `src`.
  static LargeCases large();
  /// A case of these sizes, with data that is quick to make.
  static LargeCase large_case(const std::string& sizes,
                              LargeCase::When when = LargeCase::When::sampled_gate);

  /// The shape with `along` entries along `dim`, and `extra` more than the case's along the others.
  static Shape shape(const Case& c, Index along, Index extra = 0);
  /// Adds `dst` and `src`, and lays out `out`.
  static void build(const Case& c, Problem& problem, const Shape& dst, const Shape& src);
};

}  // namespace kcts
