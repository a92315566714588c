#pragma once

#include <cmath>

#include "reference/contracts/op.hpp"
#include "reference/numbers/reductions.hpp"
#include "reference/tensors/memo.hpp"

namespace kcts {

/// `shape` with another last size.
inline Shape with_last(Shape shape, Index size) {
  shape.back() = size;
  return shape;
}

/// The amax of a slice of any length, read a piece at a time.
inline float amax_of(const Tensor& x, Slice slice, Nans nans) {
  std::array<float, kLongestSlice> room;
  float amax = 0;
  for (Index done = 0; done < slice.count; done += kLongestSlice) {
    const float of_piece = amax_of(x.values(slice.part(done, kLongestSlice), room.data()), nans);
    amax = amax_of(std::array{amax, of_piece}, nans);
  }
  return amax;
}

inline const DTypes kMxFormats = {DType::e4m3fn, DType::e5m2, DType::e4m3fnuz, DType::e5m2fnuz,
                                  DType::e2m1};
inline constexpr Index kMxBlock = 32;
inline constexpr int kMxBias = 127;
inline constexpr Bits kMxNan = 0xFF;

/// A tensor whose rows are cut into MX blocks, each with a scale. Rows count over all leading axes.
class MxBlocks {
 public:
  /// `exponent_of` takes an amax that is not NaN. A NaN that is kept gives a NaN scale.
  MxBlocks(const Tensor& x, const std::function<int(float)>& exponent_of, Nans nans = Nans::keep)
      : x_(x),
        cols_(x.shape().back()),
        across_(ceil_div(cols_, kMxBlock)),
        scales_(memoized_f32(
            with_last(x.shape(), across_), [=, cols = cols_, across = across_](Index block) {
              const Index col = block % across * kMxBlock;
              const float amax =
                  amax_of(x, {block / across * cols + col, std::min(kMxBlock, cols - col)}, nans);
              return std::isnan(amax) ? amax : power_of_two(exponent_of(amax));
            })) {}

  [[nodiscard]] const Shape& scale_shape() const { return scales_.shape(); }
  [[nodiscard]] Bits scale_bits(Index block) const {
    return encode(DType::e8m0, scales_.value(block));
  }
  [[nodiscard]] Index block_of(Index row, Index col) const {
    return row * across_ + col / kMxBlock;
  }
  [[nodiscard]] bool is_nan(Index row, Index col) const {
    return scale_bits(block_of(row, col)) == kMxNan;
  }

  /// An element over its block's scale, exactly. Rows are padded with zeros.
  [[nodiscard]] double scaled(Index row, Index col) const {
    return col < cols_ ? x_.value(row * cols_ + col) / scales_.value(block_of(row, col)) : 0;
  }

 private:
  Tensor x_;
  Index cols_;
  Index across_;
  Tensor scales_;
};

/// FBGEMM's packed MX4 group: 16 bytes of data, and then its scale.
inline constexpr Index kMx4Bytes = kMxBlock / 2 + 1;

/// Triton's order, or the native kernel's.
inline Attribute nibble_order_attribute() {
  return Attribute::choice("nibble_order", {"low_first", "high_first"},
                           "where in a byte the even element is");
}

/// FBGEMM's native kernel drops the sign of zero when it quantizes, and Triton's when it
/// dequantizes.
inline Attribute negative_zero_attribute() {
  return Attribute::choice("negative_zero", {"keep", "drop"}, "whether zero keeps its sign");
}

}  // namespace kcts
