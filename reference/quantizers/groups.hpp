// The definition of quantizing with an f32 scale for each group of elements.
#pragma once

#include "reference/contracts/latitude.hpp"
#include "reference/numbers/reductions.hpp"
#include "reference/quantizers/recipe.hpp"

namespace kcts {

/// How a matrix is cut into the groups that share a scale. Those at the edges are partial.
struct Grouping {
  /// `block` is `row`, `tensor`, `static`, or a size such as `1x128`. The last axis of `shape` has
  /// the columns.
  Grouping(const Shape& shape, const std::string& block);

  [[nodiscard]] Index group_of(Index element) const {
    return element / cols / height * across + element % cols / width;
  }
  /// The part of each of its rows.
  [[nodiscard]] std::vector<Slice> slices(Index group) const;
  /// The largest magnitude in each group.
  [[nodiscard]] Tensor amaxes(const Tensor& x, Nans nans) const;

  Index rows;
  Index cols;
  Index height = 1;
  Index width;
  Index down;
  Index across = 1;
};

/// What an op quantizes.
struct Unquantized {
  Tensor x;
  std::string block;
  /// Set if a kernel computes `x`, which is then this formula's value, rounded to f32.
  std::optional<Expression> formula = std::nullopt;
};

class QuantizedGroups {
 public:
  /// `returned` has the scales that the implementation gave, if they are known.
  QuantizedGroups(const Recipe& recipe, Unquantized source, std::optional<Tensor> given,
                  std::optional<Tensor> returned);

  /// Whether the scale and the elements have one right value each.
  [[nodiscard]] bool is_exact() const {
    return !source.formula && recipe.formula != Recipe::Formula::any;
  }
  [[nodiscard]] float amax(Index group) const { return static_cast<float>(amaxes_.value(group)); }
  [[nodiscard]] bool is_unspecified(Index group) const;
  [[nodiscard]] float working_scale(Index group) const;
  /// The divisor that the elements are held to: the given one, or the one that was returned.
  [[nodiscard]] std::optional<float> actual_scale(Index group) const;
  [[nodiscard]] bool is_static() const { return given_.has_value(); }
  [[nodiscard]] Bits element(Index i) const;

  Recipe recipe;
  Unquantized source;
  Grouping grouping;

 private:
  Tensor amaxes_;
  std::optional<Tensor> given_;
  std::optional<Tensor> returned_;
};

/// The attributes and operands that say how a quantizer's scales come and go.
Attribute scale_type_attribute();
Operand given_scale_operand();

/// `scale_inv` and `q`, each with `suffix`; only `q` if the scale is given. `scale_shape` has an
/// element for each group, with those of a row on its last axis, or else one for each row.
Answers quantized_answers(const Call& call, const Unquantized& source, const Shape& scale_shape,
                          const std::string& suffix = "");

}  // namespace kcts
