// Floats can align and truncate products exactly, unless an exponent is extreme or an operand is
// not finite. Such rows are left to the definition.
#include "emulator/machine/matrix_tile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#ifdef __x86_64__
#define KCTS_TILE_VECTORS [[gnu::target("avx2")]]
#else
#define KCTS_TILE_VECTORS
#endif

namespace kcts::emu {
namespace {

using Ints [[gnu::vector_size(32)]] = int32_t;
using Floats [[gnu::vector_size(32)]] = float;
using Doubles [[gnu::vector_size(64)]] = double;
using Longs [[gnu::vector_size(64)]] = int64_t;

constexpr int kWidth = 8;
// Exponents that stand out even when another is added to them.
constexpr int32_t kOfZero = -10'000;
constexpr int32_t kOfSpecial = 100'000;
constexpr int32_t kMostOrdinary = 90;
constexpr int32_t kExponentField = 0x7F800000;

template <class Vector>
KCTS_TILE_VECTORS Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

KCTS_TILE_VECTORS Ints all(int32_t value) { return Ints{} + value; }
KCTS_TILE_VECTORS Ints larger(Ints a, Ints b) { return a > b ? a : b; }
KCTS_TILE_VECTORS Ints bits_of(Floats values) { return __builtin_bit_cast(Ints, values); }
KCTS_TILE_VECTORS Floats floats_of(Ints bits) { return __builtin_bit_cast(Floats, bits); }
KCTS_TILE_VECTORS Floats two_to(Ints exponents) { return floats_of((exponents + 127) << 23); }

KCTS_TILE_VECTORS bool any(Ints vector) {
  using Words [[gnu::vector_size(32)]] = uint64_t;
  const auto words = __builtin_bit_cast(Words, vector);
  return (words[0] | words[1] | words[2] | words[3]) != 0;
}

/// Returns the exponents too.
KCTS_TILE_VECTORS Ints decode(Ints codes, const minifloat::Spec& spec, float* values,
                              int32_t* exponents) {
  const auto sign = static_cast<int32_t>(spec.sign);
  const Ints size = codes & (sign - 1);
  const Ints field = size >> spec.mantissa_bits;
  // A subnormal borrows the leading one of the least normal, which is then taken away.
  const Ints borrowed = (field == 0) & ((128 - spec.bias) << 23);
  const Ints moved =
      (size << (23 - spec.mantissa_bits)) + (field == 0 ? borrowed : all((127 - spec.bias) << 23));
  const Ints value = bits_of(floats_of(moved) - floats_of(borrowed)) | (codes >= sign) << 31;
  Ints exponent = size == 0 ? all(kOfZero) : larger(field, all(1)) - spec.bias;
  exponent = size > static_cast<int32_t>(spec.largest) ? all(kOfSpecial) : exponent;
  std::memcpy(values, &value, sizeof value);
  std::memcpy(exponents, &exponent, sizeof exponent);
  return exponent;
}

KCTS_TILE_VECTORS int32_t largest_of(Ints vector) {
  vector = larger(vector, __builtin_shufflevector(vector, vector, 4, 5, 6, 7, 0, 1, 2, 3));
  vector = larger(vector, __builtin_shufflevector(vector, vector, 2, 3, 0, 1, 6, 7, 4, 5));
  return std::max(vector[0], vector[1]);
}

KCTS_TILE_VECTORS void decode_half(const TileFormat& format, const Tile::Row* rows,
                                   Tile::Half& half) {
  Ints largest = all(kOfZero);
  for (int k = 0; k < format.depth; ++k) {
    const auto code = [&](int row) { return static_cast<int32_t>(rows[row].codes[k]); };
    const Ints codes = {code(0), code(1), code(2), code(3), code(4), code(5), code(6), code(7)};
    largest = larger(largest, decode(codes, format.row_spec, half.values[k], half.exponents[k]));
  }
  half.largest_exponent = largest_of(largest);
}

struct Column {
  float values[kMostTileDepth];
  int32_t exponents[kMostTileDepth];
};

/// Adds the products from `first` to `end`, and marks the rows where that may be wrong.
KCTS_TILE_VECTORS Floats add_block(const TileFormat& format, const Tile::Half& rows,
                                   const Column& column, int first, int end, Floats sums,
                                   Ints& is_doubtful) {
  const auto bits = static_cast<int32_t>(format.unit.alignment_bits);
  const Ints field = (bits_of(sums) & kExponentField) >> 23;
  Ints top = sums == 0 ? all(kOfZero) : larger(field - 127, all(least_exponent(format.sum_type)));
#pragma GCC unroll 4
  for (int k = first; k < end; ++k)
    top = larger(top, load<Ints>(rows.exponents[k]) + column.exponents[k]);
  top = top < kOfZero / 2 ? all(0) : top;
  const Ints is_extreme = (top < -kMostOrdinary) | (top > kMostOrdinary);
  is_doubtful |= is_extreme;

  // An infinite scale would do no harm, but a subnormal one is slow.
  top &= ~is_extreme;
  const Floats scale = two_to(bits - top);
  Doubles total = __builtin_convertvector(__builtin_convertvector(sums * scale, Ints), Doubles);
  const int most_terms = 1 << (29 - bits);  // each is less than 4 << bits
  for (int k = first; k < end;) {
    Ints count = {};
    const int stop = std::min(end, k + most_terms);
#pragma GCC unroll 4
    for (; k < stop; ++k) {
      const Floats products = load<Floats>(rows.values[k]) * column.values[k];
      count += __builtin_convertvector(products * scale, Ints);
    }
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

/// Returns the rows that it has left as they were.
KCTS_TILE_VECTORS [[gnu::flatten]] uint32_t add_quickly(const TileFormat& format,
                                                        const std::array<Tile::Half, 2>& halves,
                                                        const TileLine& codes, TileSums& sums) {
  Column column;
  Ints largest = all(kOfZero);
  for (int k = 0; k < format.depth; k += kWidth) {
    const Ints part = load<Ints>(&codes[k]) & (Ints{0, 1, 2, 3, 4, 5, 6, 7} < format.depth - k);
    largest =
        larger(largest, decode(part, format.column_spec, column.values + k, column.exponents + k));
  }
  const int32_t largest_exponent = largest_of(largest);
  const auto block = static_cast<int>(std::min<int64_t>(format.unit.block, format.depth));
  uint32_t left = 0;
  for (int half = 0; half < 2; ++half) {
    const Tile::Half& rows = halves[half];
    const auto before = load<Floats>(&sums[half * kWidth]);
    const bool has_products = rows.largest_exponent + largest_exponent > kOfZero / 2;
    if (!has_products && !any(bits_of(before))) continue;
    Floats after = before;
    Ints is_doubtful = {};
    // Even a block of zeros aligns the sum.
    for (int k = 0; k < format.depth; k += block) {
      const int end = has_products ? std::min(k + block, format.depth) : k;
      after = add_block(format, rows, column, k, end, after, is_doubtful);
    }
    after = is_doubtful != 0 ? before : after;
    std::memcpy(&sums[half * kWidth], &after, sizeof after);
    if (!any(is_doubtful)) continue;
    for (int row = 0; row < kWidth; ++row) left |= (is_doubtful[row] & 1) << (half * kWidth + row);
  }
  return left;
}

bool has_fast_path(const TileFormat& format) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) return false;
#endif
  const Accumulator& unit = format.unit;
  return unit.known && unit.order == Accumulator::Order::together && unit.truncates &&
         !unit.flushes_subnormals && unit.alignment_bits <= 29 && unit.sum_bits <= 23 &&
         format.row_spec.nan != format.row_spec.sign &&
         format.column_spec.nan != format.column_spec.sign;
}

}  // namespace

Tile::Tile(const TileFormat& format, const std::array<Row, kTileRows>& rows)
    : format_(format), rows_(rows), has_fast_path_(has_fast_path(format)) {
  if (!has_fast_path_) return;
  decode_half(format, rows.data(), halves_[0]);
  decode_half(format, &rows[kWidth], halves_[1]);
}

void Tile::add_products(const TileLine& column, TileSums& sums) const {
  uint32_t left =
      has_fast_path_ ? add_quickly(format_, halves_, column, sums) : (1U << kTileRows) - 1;
  for (; left != 0; left &= left - 1) {
    const int row = std::countr_zero(left);
    if (!std::isnan(sums[row])) sums[row] = sum_of(row, column, sums[row]);
  }
}

float Tile::sum_of(int row, const TileLine& column, float sum) const {
  std::array<Product, kMostTileDepth> products;
  size_t count = 0;
  for (int k = 0; k < format_.depth; ++k) {
    if ((rows_[row].absent >> k & 1) != 0) continue;
    products[count++] = product_of(factor_of(rows_[row].codes[k], format_.row_spec),
                                   factor_of(column[k], format_.column_spec), k);
  }
  return accumulate(format_.unit, std::span(products).first(count), format_.depth, sum,
                    format_.sum_type);
}

}  // namespace kcts::emu
