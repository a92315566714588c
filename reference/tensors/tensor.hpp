#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reference/numbers/rounding.hpp"

namespace kcts {

static_assert(std::endian::native == std::endian::little);

using Index = int64_t;
using Shape = std::vector<Index>;

/// No tensor has more elements than this, so sums and products of sizes cannot overflow.
inline constexpr Index kMostElements = Index{1} << 40;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Refuses shapes with a negative size or more than kMostElements.
Index element_count(const Shape& shape);
std::string to_string(const Shape& shape);

inline Bits load_bits(const std::byte* from, int bytes) {
  const auto load = [from](auto word) {
    std::memcpy(&word, from, sizeof word);
    return Bits{word};
  };
  if (bytes <= 2) return bytes == 1 ? load(uint8_t{}) : load(uint16_t{});
  return bytes == 4 ? load(uint32_t{}) : load(uint64_t{});
}

inline void store_bits(std::byte* to, int bytes, Bits bits) {
  const auto store = [to](auto word) { std::memcpy(to, &word, sizeof word); };
  if (bytes <= 2) return bytes == 1 ? store(uint8_t(bits)) : store(uint16_t(bits));
  return bytes == 4 ? store(uint32_t(bits)) : store(bits);
}

/// Puts `count` elements of `width` bytes, which lie `step` elements apart, side by side.
void copy_spaced(const std::byte* from, Index step, Index count, int width, std::byte* to);

/// Evenly spaced elements of a tensor.
struct Slice {
  Index first;
  Index count;
  Index step = 1;

  [[nodiscard]] Index at(Index i) const { return first + i * step; }
  /// At most `most` of them, from number `from` on.
  [[nodiscard]] Slice part(Index from, Index most) const {
    return {at(from), count - from < most ? count - from : most, step};
  }
};

/// Calls `visit(part, done)` for the runs of neighbours in `slice` that lie in one row of `width`
/// elements. `done` counts the elements before the part.
template <class Visit>
void for_each_row_part(Slice slice, Index width, Visit visit) {
  for (Index done = 0; done < slice.count;) {
    const Slice part = slice.part(done, slice.step == 1 ? width - slice.at(done) % width : 1);
    visit(part, done);
    done += part.count;
  }
}

/// A formula is given slices of no more than this, so that it can work on its stack.
inline constexpr Index kLongestSlice = 1024;

/// A read-only, logically row-major array, held in memory or given by a formula of the index.
/// Formulas let inputs and answers of 2^32 elements be made a piece at a time. Copies are cheap.
class Tensor {
 public:
  using Formula = std::function<Bits(Index)>;
  using SliceFormula = std::function<void(Slice, std::byte* to)>;

  /// `formula` is called from several threads at once, and must not throw.
  Tensor(DType dtype, Shape shape, Formula formula);
  Tensor(DType dtype, Shape shape, std::shared_ptr<const std::byte> data);

  /// Bit patterns in order from `first`, starting again from 0 after the last.
  static Tensor counting(DType dtype, Shape shape, Bits first);
  /// A one-dimensional integer tensor.
  static Tensor of_integers(DType dtype, const std::vector<Index>& values);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index dim(size_t axis) const { return shape_.at(axis); }
  [[nodiscard]] size_t rank() const { return shape_.size(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * width_; }
  /// The number of elements in one step along the first axis.
  [[nodiscard]] Index row_size() const;

  [[nodiscard]] Bits bits(Index i) const {
    return data_ ? load_bits(data_.get() + i * width_, width_) : (*formula_)(i);
  }
  [[nodiscard]] double value(Index i) const { return decode(dtype_, bits(i)); }
  [[nodiscard]] Index integer(Index i) const {
    return dtype_ == DType::i32 ? static_cast<int32_t>(bits(i)) : static_cast<Index>(bits(i));
  }

  /// Writes a slice's elements side by side.
  void read(Slice slice, std::byte* to) const;
  /// The same as values, for a type that is within f32.
  void read(Slice slice, float* to) const;
  /// A slice's values: where they are held as f32 already, or else in `room`.
  [[nodiscard]] std::span<const float> values(Slice slice, float* room) const;
  /// Set for a tensor that `counting` made.
  [[nodiscard]] std::optional<Bits> counts_from() const { return counts_from_; }

  /// The same tensor, with a quicker way to many elements. The first formula stays the definition.
  [[nodiscard]] Tensor with_slices(SliceFormula slices) const;
  /// Writes elements [first, first + count) to `to`, on all threads.
  void copy_to(std::byte* to, Index first, Index count) const;
  /// The same elements, held in memory.
  [[nodiscard]] Tensor stored() const;
  /// The same bits, read as another type of the same width.
  [[nodiscard]] Tensor viewed_as(DType dtype) const;
  /// The same tensor, with a promise that its integers lie in [0, limit). Spares large generated
  /// index lists from being read just to be checked.
  [[nodiscard]] Tensor known_below(Index limit) const;
  [[nodiscard]] bool is_known_below(Index limit) const { return below_ >= 0 && below_ <= limit; }
  /// Another formula for elements that keep that promise.
  [[nodiscard]] Tensor redefined(DType dtype, Formula formula) const {
    return Tensor(dtype, shape_, std::move(formula)).known_below(below_);
  }
  /// The same elements, in another shape of the same size.
  [[nodiscard]] Tensor reshaped(Shape shape) const;
  /// A matrix with its axes swapped.
  [[nodiscard]] Tensor transposed() const;

 private:
  DType dtype_;
  int width_;
  Shape shape_;
  Index size_;
  Index below_ = -1;
  std::optional<Bits> counts_from_;
  std::shared_ptr<const Formula> formula_;
  std::shared_ptr<const SliceFormula> slices_;
  std::shared_ptr<const std::byte> data_;
};

}  // namespace kcts
