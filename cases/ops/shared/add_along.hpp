#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of index_add and scatter_add share. Along `dim`, `dst` has `rows` entries and the
/// index has `count`. The last other axis has `cols`, and any before it are the factors of
/// `planes`.
struct AddAlongCase {
  static Family family(const std::string& name, void (*build)(const Case&, Problem&));

  /// The shape with `along` entries along `dim`, and `extra` more than the case's along the others.
  static Shape shape(const Case& c, Index along, Index extra = 0);
  /// Adds `dst` and `src`.
  static void build(const Case& c, Problem& problem, const Shape& dst, const Shape& src);
};

}  // namespace kcts
