#pragma once

#include "reference/contracts/op.hpp"
#include "reference/products/tile_product.hpp"

namespace kcts {

template <class Tile>
class TileCache;

/// The products of a grouped GEMM, in any of its four layouts.
class GroupedProduct {
 public:
  /// Where an output element lies. `row` and `col` count along the whole of the operand.
  struct Position {
    Index group;
    Index row;
    Index col;
  };

  /// The scale of a row of a, or a column of b, in one block of k. Both count as in Position.
  using Factor = std::function<double(Index group, Index line, Index block)>;

  /// Reads `a`, `b` and `offsets`, which must fit grouped_mm's signature but for their types.
  explicit GroupedProduct(const Call& call);

  [[nodiscard]] const Tensor& a() const { return a_; }
  [[nodiscard]] const Tensor& b() const { return b_; }
  [[nodiscard]] Index groups() const { return groups_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] bool splits_rows() const { return a_.rank() == 2 && b_.rank() == 3; }
  [[nodiscard]] bool splits_cols() const { return a_.rank() == 3 && b_.rank() == 2; }
  [[nodiscard]] bool splits_depth() const { return a_.rank() == 2 && b_.rank() == 2; }

  /// Scales the terms themselves, for ops whose kernels may scale before they have added them all.
  void scale_terms(Factor of_a, Factor of_b);

  /// Scales each finished sum by one f32 for its row and then one for its column. Each group has
  /// its own, unless the groups split that dimension.
  void scale_sums(const Tensor& of_rows, const Tensor& of_cols);

  /// Past the last offset, `group` equals groups().
  [[nodiscard]] Position position(Index element) const;

  [[nodiscard]] Answer answer(const std::string& name, DType dtype) const;

  struct Extent {
    Range rows;
    Range depth;
    Range cols;
  };
  [[nodiscard]] Extent extent(Index group) const;
  /// The inverse of `position`.
  [[nodiscard]] Index element(const Position& at) const;
  /// The row of a, and the column of b, whose products an element adds.
  [[nodiscard]] std::vector<float> row_values(const Position& at) const;
  [[nodiscard]] std::vector<float> col_values(const Position& at) const;
  /// Where the scales of an element's row and column lie, as in scale_sums.
  [[nodiscard]] Index row_scale(const Position& at) const {
    return (splits_rows() ? 0 : at.group * rows_) + at.row;
  }
  [[nodiscard]] Index col_scale(const Position& at) const {
    return (splits_cols() ? 0 : at.group * cols_) + at.col;
  }

 private:
  [[nodiscard]] TileOperand a_lines(Index group, Range rows) const;
  [[nodiscard]] TileOperand b_lines(Index group, Range cols) const;
  /// As Summation::neighbours.
  [[nodiscard]] Index neighbours(Index element, std::span<Sum> sums) const;
  void append_terms(const Position& at, std::vector<Term>& terms) const;

  Tensor a_;
  Tensor b_;
  Index rows_;
  Index depth_;
  Index cols_;
  Index groups_ = 0;
  std::vector<Index> boundaries_;
  Factor a_factor_;
  Factor b_factor_;
  std::optional<std::pair<Tensor, Tensor>> line_scales_;
  std::shared_ptr<TileCache<TileProduct>> tiles_;
};

/// Refuses two FP8 inputs of which one is OCP and the other FNUZ.
void require_one_flavour(const Call& call, const std::string& first, const std::string& second);

}  // namespace kcts
