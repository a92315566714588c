#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// The exact fill's products are at most 4, so this many stay within the 256 that bf16 holds.
inline constexpr Index kExactProducts = 64;

/// What the cases of the grouped GEMMs share.
///
/// `groups` has each group's size along the dimension that the layout splits, which then ignores
/// its own field (m, n or k) except as a tail past the last offset. For 3d3d only its length
/// counts.
struct ProductShape {
  explicit ProductShape(const Case& c);

  /// What the two families share. `more` follows `layout`, and `fields` is added to large cases.
  static Family family(const std::string& name, void (*build)(const Case&, Problem&),
                       const Fields& more, const std::string& fields);
  static void draw(Draw& draw);

  [[nodiscard]] Shape of_a() const;
  [[nodiscard]] Shape of_b() const;
  /// Adds `a` and `b`.
  void add_matrices(Problem& problem) const;
  /// Adds `offsets`, and counts the work.
  void add_groups(Problem& problem) const;

  std::string layout;
  std::vector<Index> ends;
  Index groups;
  Index m;
  Index n;
  Index k;
  Index longest_sum;
};

/// Counts the work of this many multiplications.
void count_products(Problem& problem, double products);
/// Now and then makes `field` a long sum, which shows the accumulator.
void draw_long_sum(Draw& draw, const std::string& field);

/// The fields of an FP8 product: `format`, `mixed`, `scales` and `scale_layout`.
Fields fp8_fields(const std::string& first, const Names& scales);
/// The type of the second FP8 operand: `format`, or if `mixed` the other one of its flavour.
DType second_format(const Case& c);

}  // namespace kcts
