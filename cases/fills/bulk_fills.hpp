// The fills that large cases use, each with a vectorised way to the same bits.
#pragma once

#include "reference/tensors/tensor.hpp"

namespace kcts {

// These go through 32-bit integers, as AVX2 converts no wider ones.

inline double unit_interval(uint64_t random) {
  return static_cast<int32_t>(random ^ 0x80000000U) * power_of_two(-32) + 0.5;
}

inline double signed_unit_interval(uint64_t random) { return 2 * unit_interval(random) - 1; }

/// The sum of four uniform variables: near normal, with a standard deviation of 1.15.
inline double bell(uint64_t random) {
  constexpr uint64_t kEven = 0x0000FFFF0000FFFF;
  const uint64_t pairs = (random & kEven) + ((random >> 16) & kEven);
  return (static_cast<int32_t>(pairs + (pairs >> 32)) - 131070) * power_of_two(-15);
}

/// Each element is the nearest to `kValue` of its random number. Built for the three above.
template <double (*kValue)(uint64_t)>
Tensor smooth_fill(DType dtype, const Shape& shape, uint64_t key);

/// Each element is the top bits of its random number.
Tensor random_bits(DType dtype, const Shape& shape, uint64_t key);

/// Writes the one of `choices` that each element's random number picks, modulo 4.
void write_choices(DType dtype, const std::array<Bits, 4>& choices, uint64_t key, Slice slice,
                   std::byte* to);

}  // namespace kcts
