#pragma once

#include <cmath>
#include <vector>

#include "reference/numbers/rounding.hpp"

namespace kcts {

/// Every f32 with its low bits clear, and its two neighbours. With 12, these hold every value and
/// every tie of the formats with up to 10 mantissa bits.
inline std::vector<float> rounding_boundaries(int clear_bits) {
  std::vector<float> values;
  for (uint32_t high = 0; high >> (32 - clear_bits) == 0; ++high) {
    for (const uint32_t step : {~0U, 0U, 1U})
      values.push_back(std::bit_cast<float>((high << clear_bits) + step));
  }
  return values;
}

inline bool same_or_both_nan(DType dtype, Bits a, Bits b) {
  return a == b || (std::isnan(decode(dtype, a)) && std::isnan(decode(dtype, b)));
}

}  // namespace kcts
