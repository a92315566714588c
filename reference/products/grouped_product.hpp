// The definition of a grouped GEMM, in all its layouts and scalings.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// The length along k of the terms that share their scales.
inline constexpr Index kScaleBlock = 128;

struct Range {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
  auto operator<=>(const Range&) const = default;
};

/// Calls `visit(range)` for the part of `depth` that lies in each scale block.
template <class Visit>
void for_each_scale_block(Range depth, Visit visit) {
  for (Range block{depth.first, 0}; block.first < depth.end; block.first = block.end) {
    block.end = std::min(depth.end, (block.first / kScaleBlock + 1) * kScaleBlock);
    visit(block);
  }
}

/// Rows, columns and k count along the whole of an operand, not from the start of a group.
class GroupedProduct {
 public:
  /// Where an output element lies.
  struct Position {
    Index group;
    Index row;
    Index col;
  };

  /// The parts of the operands that one group multiplies.
  struct Extent {
    Range rows;
    Range depth;
    Range cols;
  };

  /// The scale of a line, which is a row of a or a column of b, in one block of k.
  using Factor = std::function<double(Index group, Index line, Index block)>;

  /// A matrix that the groups split, or a stack of one for each group.
  struct Matrices {
    Tensor tensor;
    Factor scales = nullptr;

    [[nodiscard]] Index element(Index group, Index row, Index col) const {
      const Index rows_before = tensor.rank() == 3 ? group * tensor.dim(1) : 0;
      return (rows_before + row) * tensor.shape().back() + col;
    }
    [[nodiscard]] double factor(Index group, Index line, Index k) const {
      return scales ? scales(group, line, k / kScaleBlock) : 1;
    }
  };

  /// Reads `a`, `b` and `offsets`, which must fit grouped_mm's signature but for their types.
  explicit GroupedProduct(const Call& call);

  /// Scales the terms themselves, for ops whose kernels may scale before they have added them all.
  void scale_terms(Factor of_a, Factor of_b);
  /// Scales each finished sum by one f32 for its row and then one for its column. Each group has
  /// its own, unless the groups split that dimension.
  void scale_sums(const Tensor& of_rows, const Tensor& of_cols);

  /// An element of the output, before it is rounded.
  [[nodiscard]] double exact(const Position& at) const;

  // The layout.

  [[nodiscard]] const Matrices& a() const { return a_; }
  [[nodiscard]] const Matrices& b() const { return b_; }
  [[nodiscard]] Index groups() const { return groups_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] bool splits_rows() const { return a_.tensor.rank() < b_.tensor.rank(); }
  [[nodiscard]] bool splits_cols() const { return a_.tensor.rank() > b_.tensor.rank(); }
  [[nodiscard]] bool splits_depth() const { return a_.tensor.rank() == 2 && b_.tensor.rank() == 2; }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Extent extent(Index group) const;
  /// Past the last offset, `group` equals groups().
  [[nodiscard]] Position position(Index element) const;
  /// The inverse of `position`.
  [[nodiscard]] Index element(const Position& at) const;

  // What an element is made of.

  [[nodiscard]] bool adds_nothing(const Position& at) const;
  [[nodiscard]] std::vector<float> row_values(const Position& at, Range depth) const;
  [[nodiscard]] std::vector<float> col_values(const Position& at, Range depth) const;
  [[nodiscard]] bool scales_terms() const { return a_.scales != nullptr; }
  [[nodiscard]] bool scales_sums() const { return sum_scales_.has_value(); }
  /// These are 1 unless sums are scaled.
  [[nodiscard]] float row_scale(const Position& at) const;
  [[nodiscard]] float col_scale(const Position& at) const;
  /// Those of an element and its neighbours to the right.
  void read_col_scales(const Position& at, std::span<float> scales) const;

 private:
  Matrices a_;
  Matrices b_;
  Index rows_;
  Index depth_;
  Index cols_;
  Index groups_ = 0;
  std::vector<Index> boundaries_;
  std::optional<std::pair<Tensor, Tensor>> sum_scales_;  // of rows, and of columns
};

/// Refuses two FP8 inputs of which one is OCP and the other FNUZ.
void require_one_flavour(const Call& call, const std::string& first, const std::string& second);

}  // namespace kcts
