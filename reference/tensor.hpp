#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "reference/rounding.hpp"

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

/// A read-only, logically row-major array, held in memory or given by a formula of the index.
/// Formulas let inputs and answers of 2^32 elements be made a piece at a time. Copies are cheap.
class Tensor {
 public:
  using Formula = std::function<Bits(Index)>;

  /// `formula` is called from several threads at once, and must not throw.
  Tensor(DType dtype, Shape shape, Formula formula);
  Tensor(DType dtype, Shape shape, std::shared_ptr<const std::byte> data);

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
  /// A matrix with its axes swapped.
  [[nodiscard]] Tensor transposed() const;

 private:
  DType dtype_;
  int width_;
  Shape shape_;
  Index size_;
  Index below_ = -1;
  std::shared_ptr<const Formula> formula_;
  std::shared_ptr<const std::byte> data_;
};

}  // namespace kcts
