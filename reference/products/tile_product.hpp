// One tile of a matrix product, with what the error bounds need to know of its terms.
#pragma once

#include "reference/contracts/sum.hpp"
#include "reference/products/multiply_add.hpp"

namespace kcts {

/// The length along k of the terms that share their scales.
inline constexpr Index kScaleBlock = 128;

struct Range {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
};

/// The rows of a, or the columns of b, that a tile takes.
struct TileOperand {
  const Tensor& tensor;
  Index origin;  // the element at which the operand's matrix starts
  Range lines;
  /// The scale of a line in one block of k. Unset means 1.
  std::function<double(Index line, Index block)> factor;
};

class TileProduct {
 public:
  static constexpr Index kMostRows = 128;
  static constexpr Index kMostCols = 512;

  TileProduct(const TileOperand& a, const TileOperand& b, Range depth);

  /// The sums of the tile's row `i`, from its column `j` on.
  void read(Index i, Index j, std::span<Sum> sums) const;

  /// What is known of each line of an operand.
  struct Facts {
    std::vector<double> quantum;
    std::vector<Index> nonzero;
  };

 private:
  Index length_;
  Index pitch_;
  Aligned<double> totals_;
  // One of these is empty. f32 has the range for FP8, and takes half the time.
  Aligned<double> magnitudes_;
  Aligned<float> narrow_magnitudes_;
  Facts a_;
  Facts b_;
};

}  // namespace kcts
