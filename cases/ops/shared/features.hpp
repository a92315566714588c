#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of the ops on batched sparse features share. Each feature has `count` indices
/// into a table of `rows`, spread over `batch` bags. One with 0 rows uses the next feature's table.
namespace feature_cases {
Family family(const std::string& name, void (*build)(const Case&, Problem&));
void draw(Draw& draw);
/// Adds `indices`, `offsets`, and `hash_size_cumsum` of type `sizes`. The last table's indices
/// reach `excess` rows past its end.
void build(const Case& c, Problem& problem, DType sizes, Index excess = 0);
}  // namespace feature_cases

/// The cases of embedding_bag and its backward. Each table has `cols` too.
namespace embedding_cases {
Family family(const std::string& name, void (*build)(const Case&, Problem&));

struct Shapes {
  Shape weights;
  Shape pooled;
};
/// Adds all the integer inputs.
Shapes build(const Case& c, Problem& problem);
}  // namespace embedding_cases

}  // namespace kcts
