#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// What the cases of the ops on batched sparse features share. Each feature has `count` indices
/// into a table of `rows`, spread over `batch` bags. One with 0 rows uses the next feature's table.
namespace feature_cases {
std::vector<Attribute> shape_fields();
std::vector<Attribute> data_fields();

struct Drawn {
  std::vector<Index> count;
  Index batch;
};
/// Sets `count` and `batch`.
Drawn draw(Draw& draw, Index most_indices, Index most_bags);
/// Sets `rows`, to at most `most_rows` for each feature.
void draw_rows(Draw& draw, const std::vector<Index>& most_rows);

/// Adds `indices`, `offsets`, and `hash_size_cumsum` of type `sizes`. The last table's indices
/// reach `excess` rows past its end.
void build(const Case& c, Problem& problem, DType sizes, Index excess = 0);
Edges edges();
}  // namespace feature_cases

/// The cases of embedding_bag and its backward. Each table has `cols` too.
namespace embedding_cases {
std::vector<Attribute> shape_fields();
std::vector<Attribute> data_fields();
void draw(Draw& draw);

struct Shapes {
  Shape weights;
  Shape pooled;
};
/// Adds all the integer inputs.
Shapes build(const Case& c, Problem& problem);
Edges edges();
LargeCases large();
}  // namespace embedding_cases

}  // namespace kcts
