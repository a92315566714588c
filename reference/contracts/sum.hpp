// The ways in which an output's elements can be sums. A kernel may add in any order and round on
// the way, so a reference says which terms each element has, and tolerances/ works out the rest.
#pragma once

#include <variant>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// A division of an output into the pieces that a kernel is apt to get wrong as a whole, such as
/// segments or rows. A pass must be evidence about each.
struct Parts {
  static constexpr Index kRest = -1;
  /// A narrower row often sums to next to nothing by chance, so those are taken together.
  static constexpr Index kNarrowestRow = 8;

  const char* noun = "";
  /// An element's part, counted from 0, or kRest. Unset means that all are the rest.
  std::function<Index(Index)> of = nullptr;

  static Index row_or_rest(Index row, Index width) { return width < kNarrowestRow ? kRest : row; }
  static Parts rows(Index width) {
    return {"row", [=](Index element) { return row_or_rest(element / width, width); }};
  }
};

/// Each element is a sum of elements of the inputs, or of their products.
struct Addends {
  /// An element's terms, in their natural order.
  std::function<std::vector<double>(Index)> terms;
  /// How many times a kernel multiplies in f32 to get a term. With none, each must be an f32.
  int multiplications = 0;
  Parts parts = {};

  // These two are for an op that adds to a tensor.

  /// What the output holds before anything is added. It gives each element its first term.
  std::optional<Tensor> start = std::nullopt;
  /// The elements to which nothing is added, and which keep the bits of `start`.
  std::function<bool(Index)> is_copy = nullptr;

  // Quicker ways to the same answers. They may be unset.

  /// Takes one term for each of some neighbouring elements, from element `first` on.
  using Take = std::function<void(Index first, std::span<const float> terms)>;
  /// Hands over all the terms of up to kLongestSlice neighbours in one row of `row_length`
  /// elements. Each element gets its own in order. A row must lie in one part.
  std::function<void(Index first, Index count, const Take&)> neighbours = nullptr;
  Index row_length = 1;
  /// True only if all the elements in [first, end) are empty sums or copies.
  std::function<bool(Index first, Index end)> adds_nothing = nullptr;
};

/// Row r holds the sum of the weights whose index is r, and their number. This takes the place of
/// Addends where there are too many indices to look up the terms of one row.
struct WeightsAndCounts {
  Tensor weights;
  Tensor indices;
  Index rows;
  Parts parts;
};

class GroupedProduct;

/// Each element is the dot product of a row and a column.
using Products = std::shared_ptr<const GroupedProduct>;

/// The sets of elements over which a softmax and its gradient reduce.
struct Columns {
  Index count;
  std::function<Index(Index)> of;  // an element that is specified
  std::function<Slice(Index)> elements;
  Parts parts;

  [[nodiscard]] std::vector<float> read(const Tensor& tensor, Index column) const {
    const Slice slice = elements(column);
    std::vector<float> values(slice.count);
    tensor.read(slice, values.data());
    return values;
  }
};

/// Each element is exp(x), over its column's sum of exp(x).
struct Softmax {
  Tensor x;
  Columns columns;
};

/// Each element is y (grad - its column's sum of grad y).
struct SoftmaxGradient {
  Tensor grad;
  Tensor y;
  Columns columns;
};

using Summation = std::variant<Addends, WeightsAndCounts, Products, Softmax, SoftmaxGradient>;

}  // namespace kcts
