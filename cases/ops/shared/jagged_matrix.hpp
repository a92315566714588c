#pragma once

#include "cases/families/family.hpp"

namespace kcts {

/// The complete offsets of `lengths`, taken `repeat` times over and cut off at `most`.
Tensor cyclic_offsets(DType dtype, const std::vector<Index>& lengths, Index repeat,
                      Index most = kMostElements);

/// What the cases of the ops on one jagged matrix share. Its segments have `lengths`, `repeat`
/// times over, and `slack` rows follow the last one.
struct JaggedMatrix {
  explicit JaggedMatrix(const Case& c);

  Tensor offsets;
  Shape shape;

  static std::vector<Attribute> shape_fields();
  static std::vector<Attribute> data_fields(const std::vector<std::string>& fills);
  /// `most_columns` limits segments x columns. Returns a `max_length` near one of the lengths.
  static Index draw(Draw& draw, Index most_columns, Index most_elements);
  static Edges edges();
};

/// The cases of jagged_softmax and its backward.
namespace softmax_cases {
void draw(Draw& draw);
/// Adds the offsets, and lays out `output`. Returns the matrix's shape.
Shape build(const Case& c, Problem& problem, const std::string& output);
LargeCases large();
}  // namespace softmax_cases

/// The cases of jagged_to_padded_dense and dense_to_jagged. Each of `depth` outer dimensions groups
/// the next one's segments, and is padded or cut to `max_outer`.
namespace padding_cases {
std::vector<Attribute> shape_fields();
std::vector<Attribute> data_fields();
void draw(Draw& draw);
/// Adds the list operand of offsets. Returns the dense tensor's shape.
Shape build(const Case& c, Problem& problem, const std::string& offsets);
Edges edges();
LargeCases large();
}  // namespace padding_cases

}  // namespace kcts
