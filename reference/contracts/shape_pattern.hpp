#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// The value that a name in a pattern has in one call: a size, or a run of them.
struct NamedSize {
  Shape value;
  std::string source;  // the operand or the attribute that gave it
};
using NamedSizes = std::map<std::string, NamedSize>;

/// The shapes that an operand may have, such as `[M, K] | [G, M, K]` or `[..., ceil(C/32)]`.
///
/// A size is made of whole numbers and names, with `+`, `*` and `ceil(a/b)`. A name has one value
/// in all of a call's operands. `...` is a run of axes, which is the same wherever it stands, and
/// `...S` is another. Within a size, `...` is the product of that run.
class ShapePattern {
 public:
  /// A run that stands beside other axes ends at this rank.
  static constexpr size_t kMostRank = 8;

  ShapePattern(const char* text) : ShapePattern(std::string(text)) {}
  ShapePattern(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The names in it, with `...` in front of those of runs.
  [[nodiscard]] std::set<std::string> names() const;

  [[nodiscard]] bool takes_rank(size_t rank) const;
  void require_rank(const std::string& operand, const Shape& shape) const;
  /// Refuses a shape that does not agree with `sizes`, and adds to them the names that are new.
  void match(const std::string& operand, const Shape& shape, NamedSizes& sizes) const;

 private:
  struct Alternatives;

  std::string text_;
  std::shared_ptr<const Alternatives> alternatives_;
};

}  // namespace kcts
