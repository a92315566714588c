// The definition of a grouped GEMM, in all its layouts and scalings.
#pragma once

#include "reference/contracts/op.hpp"

namespace kcts {

/// The length along k of the terms that share their scales, unless an op says otherwise.
inline constexpr Index kScaleBlock = 128;

struct Range {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
  auto operator<=>(const Range&) const = default;
};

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
    /// Reads packed e2m1, whose pairs lie along the axis `from_last` before the last, as e4m3fn.
    Matrices(const Tensor& given, size_t from_last);

    Tensor tensor;
    DType stored_as;
    Factor scales = nullptr;
    Index scale_block = kScaleBlock;

    [[nodiscard]] Index element(Index group, Index row, Index col) const {
      const Index rows_before = tensor.rank() == 3 ? group * tensor.dim(1) : 0;
      return (rows_before + row) * tensor.shape().back() + col;
    }
    [[nodiscard]] double factor(Index group, Index line, Index k) const {
      return scales ? scales(group, line, k / scale_block) : 1;
    }
  };

  /// Reads `a`, `b` and `offsets`, which must fit grouped_mm's signature but for their types.
  explicit GroupedProduct(const Call& call);

  /// Scales the terms themselves, for ops whose kernels may scale before they have added them all.
  /// `in_unit` says that a matrix unit can apply these scales itself, as it can MX's and NVFP4's.
  void scale_terms(Factor of_a, Factor of_b, Index scale_block = kScaleBlock, bool in_unit = false);
  /// Scales each finished sum by one f32 for its row and then one for its column. Each group has
  /// its own, unless the groups split that dimension.
  void scale_sums(const Tensor& of_rows, const Tensor& of_cols);
  /// Scales each finished sum once more, by a tensor that is laid out as the scales of rows are.
  void weigh_rows(const Tensor& weights) { weights_ = weights; }
  /// Adds to each scaled sum a number from a tensor that is laid out as the scales of columns are.
  void add_bias(const Tensor& bias) { bias_ = bias; }

  /// For the 2d3d layout: row r of the product becomes row `targets[r]` of the output.
  void scatter_rows(std::vector<Index> targets);
  /// Gives a group no terms, so that its elements are zeros.
  void leave_idle(Index group) { idle_group_ = group; }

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

  /// Calls `visit(range)` for the part of `depth` that lies in each scale block.
  template <class Visit>
  void for_each_scale_block(Range depth, Visit visit) const {
    for (Range block{depth.first, 0}; block.first < depth.end; block.first = block.end) {
      block.end = std::min(depth.end, (block.first / scale_block() + 1) * scale_block());
      visit(block);
    }
  }

  // What an element is made of.

  [[nodiscard]] bool adds_nothing(const Position& at) const;
  [[nodiscard]] std::vector<float> row_values(const Position& at, Range depth) const;
  [[nodiscard]] std::vector<float> col_values(const Position& at, Range depth) const;
  [[nodiscard]] bool scales_terms() const { return a_.scales != nullptr; }
  [[nodiscard]] bool scales_sums() const { return sum_scales_.has_value(); }
  [[nodiscard]] Index scale_block() const { return a_.scale_block; }
  [[nodiscard]] bool leaves_unit_at_blocks() const { return scales_terms() && !scales_in_unit_; }
  [[nodiscard]] bool has_bias() const { return bias_.has_value(); }
  /// What the scales of whole sums and the bias make of the sum of an element's terms.
  [[nodiscard]] double finished(const Position& at, double sum) const;
  /// 0 if there is none.
  [[nodiscard]] double bias(const Position& at) const;
  /// These are 1 unless sums are scaled.
  [[nodiscard]] float row_scale(const Position& at) const;
  [[nodiscard]] float col_scale(const Position& at) const;
  [[nodiscard]] double weight(const Position& at) const;
  /// Those of an element and its neighbours to the right.
  void read_col_scales(const Position& at, std::span<float> scales) const;

 private:
  struct Scattering {
    std::vector<Index> targets;
    std::vector<Index> sources;  // the inverse
  };

  /// Where the scale of an element's row, or of its column, lies among those of all groups.
  [[nodiscard]] Index row_number(const Position& at) const {
    return (splits_rows() ? 0 : at.group * rows_) + at.row;
  }
  [[nodiscard]] Index col_number(const Position& at) const {
    return (splits_cols() ? 0 : at.group * cols_) + at.col;
  }

  Matrices a_;
  Matrices b_;
  Index rows_;
  Index depth_;
  Index cols_;
  Index groups_ = 0;
  std::vector<Index> boundaries_;
  std::optional<std::pair<Tensor, Tensor>> sum_scales_;  // of rows, and of columns
  std::optional<Tensor> weights_;
  std::optional<Tensor> bias_;
  std::shared_ptr<const Scattering> scattering_;
  Index idle_group_ = -1;
  bool scales_in_unit_ = false;
};

/// In a product's operand, u8 is another name for packed e2m1.
constexpr bool is_packed(DType dtype) { return dtype == DType::e2m1 || dtype == DType::u8; }

/// Refuses two FP8 inputs of which one is OCP and the other FNUZ.
void require_one_flavour(const Call& call, const std::string& first, const std::string& second);

}  // namespace kcts
