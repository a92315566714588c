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
};

/// The cases of jagged_softmax and its backward.
namespace softmax_cases {
/// `output` is the name of the op's output.
Family family(const std::string& name, void (*build)(const Case&, Problem&), const Names& fills,
              const std::string& output);
void draw(Draw& draw);
/// Adds the offsets. Returns the matrix's shape.
Shape build(const Case& c, Problem& problem);
}  // namespace softmax_cases

/// The cases of jagged_to_padded_dense and dense_to_jagged. Each of `depth` outer dimensions groups
/// the next one's segments, and is padded or cut.
namespace padding_cases {
Family family(const std::string& name, void (*build)(const Case&, Problem&));
void draw(Draw& draw);
/// Adds the list operand of offsets. Returns the dense tensor's shape.
Shape build(const Case& c, Problem& problem, const std::string& offsets);
}  // namespace padding_cases

}  // namespace kcts
