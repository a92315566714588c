// The ways in which an element that is no sum can have several right values. A reference says how
// the element comes about, and tolerances/intervals works out the values.
#pragma once

#include <cmath>

#include "reference/contracts/any_value.hpp"
#include "reference/contracts/expression.hpp"

namespace kcts {

/// Each element is a formula of the inputs, rounded to the output's type.
struct Computed {
  Expression value;
  Saturation saturation = Saturation::none;
};

class QuantizedGroups;

struct GroupScales {
  std::shared_ptr<const QuantizedGroups> groups;
  bool are_inverted = false;  // they multiply x, where the usual ones divide it
};
struct GroupElements {
  std::shared_ptr<const QuantizedGroups> groups;
};

class Nvfp4Blocks;

struct Nvfp4Scales {
  std::shared_ptr<const Nvfp4Blocks> blocks;
};
struct Nvfp4Elements {
  std::shared_ptr<const Nvfp4Blocks> blocks;
};

/// Each row holds, in any order, the places of the `k` largest of a row of `scores`. They are taken
/// from the `kept_groups` best of `groups` equal runs of places.
struct TopChoice {
  Expression scores;
  Index rows;
  Index width;
  Index k;
  Index groups;
  Index kept_groups;
  /// A group counts as its largest score, or as the sum of its two largest.
  bool adds_two;
  /// What the implementation chose, if that is known.
  std::optional<Tensor> chosen;
};

struct Latitude {
  using Form =
      std::variant<Computed, GroupScales, GroupElements, Nvfp4Scales, Nvfp4Elements, TopChoice>;
  static constexpr Index kPadding = -1;

  Form form;
  /// The type of the numbers, if an integer holds several. e2m1 always has two to an element.
  std::optional<DType> packs = std::nullopt;
  /// The form's index for each number of the output, or kPadding for one that must have the
  /// reference's bits. Unset means the same.
  std::function<Index(Index)> index = nullptr;
  /// Set if `form` is only a quick estimate. What that does not allow is judged by this answer.
  std::shared_ptr<const Answer> closer = nullptr;
};

inline Answer with_latitude(Answer answer, Latitude latitude) {
  answer.latitude = std::make_shared<const Latitude>(std::move(latitude));
  return answer;
}

inline Answer computed_answer(const std::string& name, DType dtype, const Shape& shape,
                              const Expression& value) {
  return with_latitude({name, value.tensor(dtype, shape)}, {Computed{value}});
}

}  // namespace kcts
