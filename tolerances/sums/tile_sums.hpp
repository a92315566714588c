#pragma once

#include "reference/products/tiles.hpp"
#include "tolerances/sums/sum.hpp"

namespace kcts {

/// A Sum for each element of a tile, without a look at each term. The magnitudes are a second
/// matrix product, of the operands' nominal sizes. The rest follows from whole rows and columns.
class TileSums {
 public:
  TileSums(const GroupedProduct& product, const Tile& tile);

  /// The sums of the tile's row `i`, from its column `j` on.
  void read(Index i, Index j, std::span<Sum> sums) const;

  /// What is known of a row of a or a column of b, as in Sum.
  struct Line {
    double quantum = std::numeric_limits<double>::infinity();
    Index nonzero = 0;
  };

 private:
  Index length_;
  bool is_narrow_;  // f32 has the range for the magnitudes of FP8, and takes half the time
  std::vector<Line> rows_;
  std::vector<Line> cols_;
  Matrix<double> totals_;
  Matrix<double> magnitudes_;
  Matrix<float> narrow_magnitudes_;
};

}  // namespace kcts
