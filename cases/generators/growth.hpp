// Grows a small case until one of its sizes, or one of its operands, is as large as is asked.
#pragma once

#include "cases/families/case_space.hpp"
#include "cases/search/constraints.hpp"

namespace kcts {

struct OperandSize {
  Index elements;
  int width;
  size_t rank;
  bool is_dense;
};

/// Of a list, its largest member.
using OperandSizes = std::map<std::string, OperandSize>;

/// All is empty or 0 for a case that is invalid, or that no GPU could hold.
struct Built {
  OperandSizes operands;
  CaseSize size;
};

/// Recent answers are kept, as a reference may read all of a large case's indices.
Built built(const Case& c);
inline OperandSizes operand_sizes(const Case& c) { return built(c).operands; }

/// A size field, or the length of the op's lists.
struct Dimension {
  std::string name;
  Index reach;
  bool is_width = false;
  bool is_members = false;
};

std::vector<Dimension> dimensions_of(const Family& family);

/// Numbers of elements.
struct Span {
  Index least;
  Index best;
  Index most;

  [[nodiscard]] bool holds(Index elements) const { return elements >= least && elements <= most; }
};

/// Its cases are valid and meet the constraints. It gives nothing where it finds no such case.
class Growth {
 public:
  Growth(std::vector<Dimension> dimensions, const Constraints& constraints)
      : dimensions_(std::move(dimensions)), constraints_(constraints) {}

  /// The dimension has at least `size`.
  [[nodiscard]] std::optional<Case> stretched(const Case& start, const Dimension& dimension,
                                              Index size) const;
  /// The operand has a number of elements in `span`. `turn` chooses which dimension is the long
  /// one.
  [[nodiscard]] std::optional<Case> grown(const Case& start, const std::string& operand, Span span,
                                          size_t turn) const;

 private:
  [[nodiscard]] Case resized(const Case& c, const Dimension& dimension, Index size) const;
  [[nodiscard]] std::optional<Case> grown_in_order(Case c, const std::string& operand, Span span,
                                                   const std::vector<Dimension>& order) const;

  std::vector<Dimension> dimensions_;
  const Constraints& constraints_;
};

}  // namespace kcts
