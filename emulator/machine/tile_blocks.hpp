// One block of each kind of matrix unit, on eight rows at once. Floats can align and truncate
// products exactly, unless an exponent is extreme or an operand is not finite. Such rows are marked
// as doubtful, and left to the definition.
#pragma once

#include <algorithm>
#include <cstring>

#include "emulator/machine/matrix_tile.hpp"
#include "emulator/machine/wide_vectors.hpp"

namespace kcts::emu::tile {

using Ints [[gnu::vector_size(32)]] = int32_t;
using Floats [[gnu::vector_size(32)]] = float;
using Doubles [[gnu::vector_size(64)]] = double;
using Longs [[gnu::vector_size(64)]] = int64_t;

inline constexpr int kWidth = 8;
// Exponents that stand out even when another is added to them.
inline constexpr int32_t kOfZero = -10'000;
inline constexpr int32_t kOfSpecial = 100'000;
inline constexpr int32_t kMostOrdinary = 90;
inline constexpr int32_t kExponentField = 0x7F800000;

template <class Vector>
KCTS_WIDE_VECTORS Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

KCTS_WIDE_VECTORS inline Ints all(int32_t value) { return Ints{} + value; }
KCTS_WIDE_VECTORS inline Ints larger(Ints a, Ints b) { return a > b ? a : b; }
KCTS_WIDE_VECTORS inline Ints bits_of(Floats values) { return __builtin_bit_cast(Ints, values); }
KCTS_WIDE_VECTORS inline Floats floats_of(Ints bits) { return __builtin_bit_cast(Floats, bits); }
KCTS_WIDE_VECTORS inline Floats two_to(Ints exponents) {
  return floats_of((exponents + 127) << 23);
}

KCTS_WIDE_VECTORS inline bool any(Ints vector) {
  using Words [[gnu::vector_size(32)]] = uint64_t;
  const auto words = __builtin_bit_cast(Words, vector);
  return (words[0] | words[1] | words[2] | words[3]) != 0;
}

KCTS_WIDE_VECTORS inline Ints truncated(Floats values) {
  return __builtin_convertvector(values, Ints);
}
KCTS_WIDE_VECTORS inline Floats converted(Ints values) {
  return __builtin_convertvector(values, Floats);
}

/// `is_nonzero` tells of values that have underflowed to zero.
KCTS_WIDE_VECTORS inline Ints floored(Floats values, Ints is_nonzero) {
  const Ints whole = truncated(values);
  return whole +
         (((values != converted(whole)) | ((whole == 0) & is_nonzero)) & bits_of(values) >> 31);
}

/// Rounds down. A negative count is taken as 0.
KCTS_WIDE_VECTORS inline Ints shifted(Ints values, Ints count) {
  return values >> (count > 31 ? all(31) : larger(count, all(0)));
}

/// A zero has kOfZero.
KCTS_WIDE_VECTORS inline Ints exponents_of(Floats values) {
  return values == 0 ? all(kOfZero) : ((bits_of(values) & kExponentField) >> 23) - 127;
}

struct Column {
  float values[kMostTileDepth];
  int32_t exponents[kMostTileDepth];
  int32_t scale;
};

/// Each method adds the products from `first` to `end`, and returns the new sums.
struct Blocks {
  KCTS_WIDE_VECTORS Floats add_truncating(int first, int end, Floats sums);
  KCTS_WIDE_VECTORS Floats add_rounding(int first, int end, Floats sums);
  KCTS_WIDE_VECTORS Floats add_sums_last(int first, int end, Floats sums);
  KCTS_WIDE_VECTORS Floats add_floored(int first, int end, Floats sums);
  KCTS_WIDE_VECTORS Floats add_complemented(int first, int end, Floats sums);

  KCTS_WIDE_VECTORS Floats products(int k) const {
    return load<Floats>(rows.values[k]) * column.values[k];
  }
  KCTS_WIDE_VECTORS Ints exponents(int k) const {
    return load<Ints>(rows.exponents[k]) + column.exponents[k];
  }

  KCTS_WIDE_VECTORS Ints top_of(int first, int end, int step = 1) const {
    Ints top = all(kOfZero);
#pragma GCC unroll 4
    for (int k = first; k < end; k += step) top = larger(top, exponents(k));
    return top;
  }

  /// Puts 0 for the exponent of zeros, and for one that is extreme: a subnormal scale is slow.
  KCTS_WIDE_VECTORS Ints ordinary(Ints top) {
    top = top < kOfZero / 2 ? all(0) : top;
    const Ints is_extreme = (top < std::max(-kMostOrdinary, bits - 119)) | (top > kMostOrdinary);
    is_doubtful |= is_extreme;
    return top & ~is_extreme;
  }

  const TileFormat& format;
  const Tile::Half& rows;
  const Column& column;
  const int32_t bits = static_cast<int32_t>(format.unit.alignment_bits);
  Ints is_doubtful = {};
};

/// NVIDIA.
KCTS_WIDE_VECTORS inline Floats Blocks::add_truncating(int first, int end, Floats sums) {
  const Ints of_sums = larger(exponents_of(sums), all(least_exponent(format.sum_type)));
  const Ints top = ordinary(larger(sums == 0 ? all(kOfZero) : of_sums, top_of(first, end)));
  const Floats scale = two_to(bits - top);
  Doubles total = __builtin_convertvector(truncated(sums * scale), Doubles);
  const int most_terms = 1 << (29 - bits);  // each is less than 4 << bits
  for (int k = first; k < end;) {
    Ints count = {};
    const int stop = std::min(end, k + most_terms);
#pragma GCC unroll 4
    for (; k < stop; ++k) count += truncated(products(k) * scale);
    total += __builtin_convertvector(count, Doubles);
  }

  const bool is_f16 = format.sum_type == SumType::f16;
  const int64_t dropped = (int64_t{1} << (52 - (is_f16 ? 23 : format.unit.sum_bits))) - 1;
  auto kept = __builtin_bit_cast(Longs, total);
  if (is_f16) kept |= (kept & dropped) + dropped;  // to odd, so that it can be rounded again
  sums = __builtin_convertvector(__builtin_bit_cast(Doubles, kept & ~dropped), Floats) *
         two_to(top - bits);
  if (!is_f16) return sums;
  const Floats rounder =
      floats_of(larger(bits_of(sums) & kExponentField, all((127 - 14) << 23))) * 0x1.8p13F;
  sums = sums + rounder - rounder;
  is_doubtful |= (sums > 65504) | (sums < -65504);
  return sums;
}

/// Any width, with scales. A term is split into a high and a low word, which are added up apart.
KCTS_WIDE_VECTORS inline Floats Blocks::add_rounding(int first, int end, Floats sums) {
  constexpr int kHighBits = 26;
  constexpr int kMostTerms = 7;  // with the sum, in an int
  const Ints scales = load<Ints>(rows.scales) + column.scale;
  const Ints unscaled = top_of(first, end);
  const Ints top = ordinary(larger(exponents_of(sums), unscaled + scales));
  const Ints shift = unscaled < kOfZero / 2 ? all(0) : top - scales;
  ordinary(unscaled);
  const int low_bits = std::max(bits - kHighBits, 0);
  const Floats scale = two_to(bits - low_bits - ordinary(shift));
  const auto low_scale = static_cast<float>(1 << low_bits);

  Floats term = sums * two_to(bits - low_bits - top);
  Ints high = truncated(term);
  Ints low = truncated((term - converted(high)) * low_scale);
  if (low_bits == 0 && end - first <= kMostTerms) {
    for (int k = first; k < end; ++k) high += truncated(products(k) * scale);
    return converted(high) * two_to(top - bits);
  }
  Longs total = {};
  int k = first;
  do {
    for (const int stop = std::min(end, k + kMostTerms); k < stop; ++k) {
      term = products(k) * scale;
      const Ints whole = truncated(term);
      high += whole;
      low += truncated((term - converted(whole)) * low_scale);
    }
    total +=
        (__builtin_convertvector(high, Longs) << low_bits) + __builtin_convertvector(low, Longs);
    high = low = Ints{};
  } while (k < end);
  return __builtin_convertvector(total, Floats) * two_to(top - bits);
}

/// CDNA3.
KCTS_WIDE_VECTORS inline Floats Blocks::add_sums_last(int first, int end, Floats sums) {
  const int parts = format.unit.order == Accumulator::Order::halves ? 2 : 1;
  Ints dot = {};
  Ints dot_top = all(kOfZero);
  for (int part = first; part < first + parts; ++part) {
    const Ints own_top = top_of(part, end, parts);
    const Floats scale = two_to(bits - ordinary(own_top));
    Ints count = {};
#pragma GCC unroll 4
    for (int k = part; k < end; k += parts) count += truncated(products(k) * scale);
    dot = shifted(dot, own_top - dot_top) + shifted(count, dot_top - own_top);
    dot_top = larger(dot_top, own_top);
  }
  const Ints top = ordinary(larger(dot_top, exponents_of(sums)));
  Ints kept = floored(sums * two_to(bits - top), sums != 0);
  if (parts == 2) kept &= exponents_of(sums) >= top - bits - 1;
  const Ints lower = larger(top - dot_top, all(0));
  const Floats step = two_to(larger(-lower, all(-kGuardBits)));
  const Doubles total = __builtin_convertvector(shifted(dot, lower - kGuardBits), Doubles) *
                            __builtin_convertvector(step, Doubles) +
                        __builtin_convertvector(kept, Doubles);
  return __builtin_convertvector(total, Floats) * two_to(top - bits);
}

/// RDNA4.
KCTS_WIDE_VECTORS inline Floats Blocks::add_floored(int first, int end, Floats sums) {
  const int middle = std::min(end, first + static_cast<int>(format.unit.block + 1) / 2);
  const int bounds[] = {first, middle, end};
  const Ints tops[] = {top_of(first, middle), top_of(middle, end)};
  const Ints top = ordinary(larger(exponents_of(sums) - kSumGuardBits, larger(tops[0], tops[1])));
  const Floats of_sums = sums * two_to(bits - top);
  Ints total = truncated(of_sums) == 0 ? all(0) : floored(of_sums, Ints{});
  for (int half = 0; half < 2; ++half) {
    const Floats scale = two_to(bits - ordinary(tops[half]));
    Ints count = {};
    for (int k = bounds[half]; k < bounds[half + 1]; ++k)
      count += floored(products(k) * scale, exponents(k) > kOfZero / 2);
    total += shifted(count, top - tops[half]);
  }
  return converted(total) * two_to(top - bits);
}

/// RDNA3.
KCTS_WIDE_VECTORS inline Floats Blocks::add_complemented(int first, int end, Floats sums) {
  const Ints largest = larger(exponents_of(sums) - kSumGuardBits, top_of(first, end));
  const Ints top = ordinary(largest);
  const Floats scale = two_to(bits - top);
  Ints count = truncated(floats_of(bits_of(sums) & INT32_MAX) * scale);
  for (int k = first; k < end; ++k) {
    const Ints product = bits_of(products(k));
    count += truncated(floats_of(product & INT32_MAX) * scale) ^ (product ^ bits_of(sums)) >> 31;
  }
  count = bits_of(sums) < 0 ? -count : count;
  return converted(count & (largest > kOfZero / 2)) * two_to(top - bits);
}

}  // namespace kcts::emu::tile
