#include "emulator/machine/matrix_tile.hpp"

#include <bit>
#include <cmath>

#include "emulator/machine/tile_blocks.hpp"

namespace kcts::emu {
namespace {

using namespace tile;

/// Returns the exponents too.
KCTS_WIDE_VECTORS Ints decode(Ints codes, const minifloat::Spec& spec, bool flushes, float* values,
                              int32_t* exponents) {
  const auto sign = static_cast<int32_t>(spec.sign);
  const Ints least_size = all(flushes ? 1 << spec.mantissa_bits : 0);
  const Ints size = (codes & (sign - 1)) < least_size ? all(0) : codes & (sign - 1);
  const Ints field = size >> spec.mantissa_bits;
  // A subnormal borrows the leading one of the least normal, which is then taken away.
  const Ints borrowed = (field == 0) & ((128 - spec.bias) << 23);
  const Ints moved =
      (size << (23 - spec.mantissa_bits)) + (field == 0 ? borrowed : all((127 - spec.bias) << 23));
  const Ints value = bits_of(floats_of(moved) - floats_of(borrowed)) | (codes >= sign) << 31;
  Ints exponent = size == 0 ? all(kOfZero) : larger(field, all(1)) - spec.bias;
  const Ints is_special =
      (size > static_cast<int32_t>(spec.largest)) | (codes == static_cast<int32_t>(spec.nan));
  exponent = is_special != 0 ? all(kOfSpecial) : exponent;
  std::memcpy(values, &value, sizeof value);
  std::memcpy(exponents, &exponent, sizeof exponent);
  return exponent;
}

KCTS_WIDE_VECTORS int32_t largest_of(Ints vector) {
  vector = larger(vector, __builtin_shufflevector(vector, vector, 4, 5, 6, 7, 0, 1, 2, 3));
  vector = larger(vector, __builtin_shufflevector(vector, vector, 2, 3, 0, 1, 6, 7, 4, 5));
  return std::max(vector[0], vector[1]);
}

KCTS_WIDE_VECTORS void decode_half(const TileFormat& format, const Tile::Row* rows,
                                   Tile::Half& half) {
  Ints largest = all(kOfZero);
  for (int k = 0; k < format.depth; ++k) {
    const auto code = [&](int row) { return static_cast<int32_t>(rows[row].codes[k]); };
    const Ints codes = {code(0), code(1), code(2), code(3), code(4), code(5), code(6), code(7)};
    largest = larger(largest, decode(codes, format.row_spec, format.unit.flushes_subnormals,
                                     half.values[k], half.exponents[k]));
  }
  for (int row = 0; row < kWidth; ++row) half.scales[row] = rows[row].scale;
  half.largest_exponent = largest_of(largest);
}

KCTS_WIDE_VECTORS Floats add_block(Blocks& blocks, int first, int end, Floats sums) {
  const Accumulator& unit = blocks.format.unit;
  if (unit.truncates) return blocks.add_truncating(first, end, sums);
  if (unit.order == Accumulator::Order::together) return blocks.add_rounding(first, end, sums);
  if (unit.order == Accumulator::Order::floored) return blocks.add_floored(first, end, sums);
  if (unit.order == Accumulator::Order::complemented)
    return blocks.add_complemented(first, end, sums);
  return blocks.add_sums_last(first, end, sums);
}

/// Returns the rows that it has left as they were.
KCTS_WIDE_VECTORS [[gnu::flatten]] uint32_t add_quickly(const TileFormat& format,
                                                        const std::array<Tile::Half, 2>& halves,
                                                        const TileLine& codes, int scale,
                                                        TileSums& sums) {
  Column column;
  column.scale = scale;
  Ints largest = all(kOfZero);
  for (int k = 0; k < format.depth; k += kWidth) {
    const Ints part = load<Ints>(&codes[k]) & (Ints{0, 1, 2, 3, 4, 5, 6, 7} < format.depth - k);
    largest = larger(largest, decode(part, format.column_spec, format.unit.flushes_subnormals,
                                     column.values + k, column.exponents + k));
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
    Blocks blocks{format, rows, column};
    // Only RDNA3 heeds the signs of zeros.
    const bool has_terms = has_products || format.unit.order == Accumulator::Order::complemented;
    // Even a block of zeros aligns the sum.
    for (int k = 0; k < format.depth; k += block) {
      const int end = has_terms ? std::min(k + block, format.depth) : k;
      after = add_block(blocks, k, end, after);
    }
    const Ints is_doubtful = blocks.is_doubtful;
    after = is_doubtful != 0 ? before : after;
    std::memcpy(&sums[half * kWidth], &after, sizeof after);
    if (!any(is_doubtful)) continue;
    for (int row = 0; row < kWidth; ++row) left |= (is_doubtful[row] & 1) << (half * kWidth + row);
  }
  return left;
}

bool has_fast_path(const TileFormat& format) {
  const Accumulator& unit = format.unit;
  if (!has_wide_vectors() || !unit.known) return false;
  if (unit.truncates) {
    return unit.order == Accumulator::Order::together && unit.alignment_bits <= 29 &&
           unit.sum_bits <= 23 && format.sum_type != SumType::bf16 && !format.is_scaled;
  }
  if (format.sum_type != SumType::f32 || unit.sum_bits != 23) return false;
  if (unit.order == Accumulator::Order::together) return unit.alignment_bits <= 52;
  // A product is less than 4 << alignment_bits, and a block's total must fit in an int.
  return !format.is_scaled && unit.alignment_bits <= 27 &&
         unit.block << unit.alignment_bits <= 1 << 28 &&
         (unit.order != Accumulator::Order::complemented || format.depth % unit.block == 0);
}

}  // namespace

Tile::Tile(const TileFormat& format, const std::array<Row, kTileRows>& rows)
    : format_(format), rows_(rows), has_fast_path_(has_fast_path(format)) {
  if (!has_fast_path_) return;
  decode_half(format, rows.data(), halves_[0]);
  decode_half(format, &rows[kWidth], halves_[1]);
}

void Tile::add_products(const TileLine& column, TileSums& sums, int column_scale) const {
  uint32_t left = has_fast_path_ ? add_quickly(format_, halves_, column, column_scale, sums)
                                 : (1U << kTileRows) - 1;
  for (; left != 0; left &= left - 1) {
    const int row = std::countr_zero(left);
    if (!std::isnan(sums[row])) sums[row] = sum_of(row, column, sums[row], column_scale);
  }
}

float Tile::sum_of(int row, const TileLine& column, float sum, int column_scale) const {
  std::array<Product, kMostTileDepth> products;
  size_t count = 0;
  for (int k = 0; k < format_.depth; ++k) {
    if ((rows_[row].absent >> k & 1) != 0) continue;
    products[count++] = product_of(factor_of(rows_[row].codes[k], format_.row_spec),
                                   factor_of(column[k], format_.column_spec), k);
  }
  const int scale = rows_[row].scale + column_scale;
  for (size_t i = 0; scale != 0 && i < count; ++i) {
    products[i].value = std::ldexp(products[i].value, scale);
    products[i].exponent += scale;
  }
  return accumulate(format_.unit, std::span(products).first(count), format_.depth, sum,
                    format_.sum_type);
}

}  // namespace kcts::emu
