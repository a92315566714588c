// What the cases of the products with scales share.
#pragma once

#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {

/// The shapes that depend on how an op lays out its matrices. Those of a and b count elements.
struct ScaledShapes {
  Shape a;
  Shape b;
  Index longest_sum;
  Shape rows;     // of a scale for each row
  Shape cols;     // for each column
  Shape whole_a;  // for each matrix
  Shape whole_b;
  Shape alpha;
  Shape bias;
};

/// The fields that `add_scaled_operands` reads, but for the layouts and the fill of a and b. With
/// `are_opt_in`, so is all that came after rowwise and blockwise scales.
Fields scaled_fields(bool are_opt_in);
/// Situations of the scalings, each with `more_pins` appended to its own.
Edges scaling_edges(const std::string& more_pins);
/// Picks a scaling on which a pinned field has an effect, and scales that suit the fill.
void draw_scaling(Draw& draw);

/// `depth`, rounded up to be even if an operand is packed.
Index whole_bytes_deep(const Case& c, Index depth);
/// Adds `a`, `b`, their scales, `alpha` and `bias`.
void add_scaled_operands(const Case& c, Problem& problem, const ScaledShapes& shapes);

}  // namespace kcts
