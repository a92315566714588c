// A matrix unit's work on 16 rows at once. It gives the bits of `accumulate`, many times faster.
#pragma once

#include <array>

#include "emulator/machine/matrix_unit.hpp"

namespace kcts::emu {

inline constexpr int kTileRows = 16;
inline constexpr int kMostTileDepth = 64;

/// The encodings of a row of A, or of a column of B.
using TileLine = std::array<uint32_t, kMostTileDepth>;
using TileSums = std::array<float, kTileRows>;

struct TileFormat {
  Accumulator unit;
  minifloat::Spec row_spec;
  minifloat::Spec column_spec;
  SumType sum_type;
  int depth;
  bool is_scaled = false;  // whether rows and columns have scales
};

class [[gnu::visibility("default")]] Tile {
 public:
  struct Row {
    TileLine codes = {};
    uint64_t absent = 0;  // the places that a sparse row leaves out, whose codes are 0
    int scale = 0;        // the exponent of a factor of the whole row
  };

  /// Both arguments must outlive it.
  Tile(const TileFormat& format, const std::array<Row, kTileRows>& rows);

  /// Adds the product of each row and `column` to that row's sum.
  void add_products(const TileLine& column, TileSums& sums, int column_scale = 0) const;
  /// The definition, for one row.
  [[nodiscard]] float sum_of(int row, const TileLine& column, float sum,
                             int column_scale = 0) const;

  /// Eight rows, with each value of k in a vector.
  struct Half {
    alignas(32) float values[kMostTileDepth][8];
    alignas(32) int32_t exponents[kMostTileDepth][8];
    alignas(32) int32_t scales[8];
    int32_t largest_exponent;
  };

 private:
  const TileFormat& format_;
  const std::array<Row, kTileRows>& rows_;
  bool has_fast_path_;
  std::array<Half, 2> halves_;
};

}  // namespace kcts::emu
