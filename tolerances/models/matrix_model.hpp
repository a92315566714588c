// The bits that a matrix unit gives. docs/models.md describes the arithmetic, and its source.
#pragma once

#include "arch/architectures.hpp"
#include "reference/tensors/tensor.hpp"

namespace kcts {

/// A row of a or a column of b, as a unit sees it.
class UnitLine {
 public:
  UnitLine(std::vector<float> values, DType dtype, const Accumulator& unit);

  /// `sum`, plus the products of this line's and the other's terms in [first, end).
  [[nodiscard]] float dot(const UnitLine& other, Index first, Index end, float sum,
                          const Accumulator& unit) const;
  [[nodiscard]] Index size() const { return std::ssize(values_); }

 private:
  /// The sum of some products, each truncated to a whole number of steps of 2^(exponent - bits).
  struct Aligned {
    __int128_t steps;
    int exponent;
  };
  [[nodiscard]] Aligned align(const UnitLine& other, Slice terms, int least_exponent,
                              int bits) const;
  [[nodiscard]] float add_block(const UnitLine& other, Slice terms, float sum,
                                const Accumulator& unit) const;
  [[nodiscard]] int top_exponent(const UnitLine& other, Slice terms, int least) const;
  [[nodiscard]] float add_floored(const UnitLine& other, Slice terms, float sum,
                                  const Accumulator& unit) const;
  [[nodiscard]] float add_complemented(const UnitLine& other, Slice terms, float sum,
                                       const Accumulator& unit) const;

  std::vector<float> values_;
  std::vector<int16_t> exponents_;  // of the encodings, so that subnormals have the least normal's
  bool is_finite_ = true;
};

}  // namespace kcts
