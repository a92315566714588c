#include "emulator/amdgpu/instructions/matrix_arithmetic.hpp"

#include <cfloat>

#include "emulator/amdgpu/floats.hpp"
#include "emulator/machine/matrix_tile.hpp"

namespace kcts::emu::amdgpu {
namespace {

using minifloat::bits_of;
using minifloat::float_of;

constexpr int kScaledDepth = 32;
constexpr int kNanScale = 128;

uint32_t& word_of(const MatrixBlock& block, size_t row, size_t column, int word = 0) {
  const Sums::Place place = block.places[row];
  return block.sums[place.word + word].lanes[place.lane + column];
}

int depth_of(const MatrixBlock& block) { return static_cast<int>(block.product.b.places.size()); }

Spec spec_of(Type half) { return half == Type::f16 ? minifloat::f16() : minifloat::bf16(); }

float load_sum(const MatrixBlock& block, size_t row, size_t column) {
  const Type type = block.product.sums.type;
  const uint32_t word = word_of(block, row, column);
  return type == Type::f32 ? float_of(word)
                           : widen(word >> block.places[row].shift & 0xFFFF, spec_of(type));
}

/// With MODE.FP16_OVFL, CDNA3 and CDNA4 give the largest f32 for a sum that has overflowed.
float saturated(const MatrixBlock& block, size_t row, size_t column, float sum) {
  const MatrixProduct& product = block.product;
  const Family family = block.wave.family;
  if (product.sums.type != Type::f16 && family != Family::cdna3 && family != Family::cdna4)
    return sum;
  const auto is_finite = [&](const Line& line, const Element& element) {
    const Spec spec = element.kind == Element::Kind::f32 ? kF32 : element.spec;
    return std::all_of(line.codes.begin(), line.codes.begin() + depth_of(block),
                       [&](uint32_t code) { return (code & (spec.sign - 1)) <= spec.largest; });
  };
  const Line& a = block.rows[row];
  const Line& b = block.columns[column];
  if (!std::isfinite(load_sum(block, row, column)) || !is_finite(a, product.a.element) ||
      !is_finite(b, product.b.element) || (a.taint | b.taint) != 0)
    return sum;
  if (product.sums.type == Type::f16)
    block.wave.not_modelled("a WMMA whose f16 sum overflows while MODE.FP16_OVFL is set");
  return std::copysign(FLT_MAX, sum);
}

void store_sum(const MatrixBlock& block, size_t row, size_t column, float sum) {
  if (block.wave.mode.saturates() && std::isinf(sum)) sum = saturated(block, row, column, sum);
  const Type type = block.product.sums.type;
  uint32_t& word = word_of(block, row, column);
  const int shift = block.places[row].shift;
  word = type == Type::f32 ? bits_of(sum)
                           : (word & 0xFFFF0000 >> shift) | narrow(sum, spec_of(type)) << shift;
}

/// The exponent that scales a line from `k` on.
int scale_of(const MatrixBlock& block, const Factors& factors, size_t line, int k) {
  if (!factors.scales) return 0;
  const uint32_t word =
      block.wave.lanes_of(*factors.scales)[line + factors.groups[k / kScaledDepth]];
  return static_cast<int>(word >> factors.first_scale_bit & 0xFF) - 127;
}

/// As on NVIDIA, a unit takes half a block of tf32, and a whole block of what a sparse A keeps.
TileFormat format_of(const MatrixBlock& block) {
  const Factors& a = block.product.a;
  const Architecture& arch = block.wave.machine.arch;
  Accumulator unit = as_emulated(a.element.bits <= 8 ? arch.fp8_accumulator : arch.b16_accumulator,
                                 a.element.spec.bias == minifloat::bf16().bias);
  if (a.element.bits == 32) unit.block = std::max<int64_t>(unit.block / 2, 1);
  if (a.indices) unit.block *= 2;
  const Type type = block.product.sums.type;
  return {unit,
          a.element.spec,
          block.product.b.element.spec,
          type == Type::f16    ? SumType::f16
          : type == Type::bf16 ? SumType::bf16
                               : SumType::f32,
          std::min(depth_of(block), a.scales ? kScaledDepth : kMostTileDepth),
          a.scales.has_value()};
}

/// Adds one tile's depth to the sums of the rows from `top` on.
void add_tile(const MatrixBlock& block, const TileFormat& format, size_t top, int k,
              std::span<TileSums> sums) {
  std::array<Tile::Row, kTileRows> rows;
  uint32_t nan_rows = 0;
  for (size_t i = 0; i < kTileRows && top + i < block.rows.size(); ++i) {
    const Line& line = block.rows[top + i];
    std::copy_n(&line.codes[k], format.depth, rows[i].codes.begin());
    rows[i].absent = line.absent[k / 64];
    rows[i].scale = scale_of(block, block.product.a, top + i, k);
    if (rows[i].scale == kNanScale) nan_rows |= 1 << i;
  }
  const Tile tile(format, rows);
  TileLine codes = {};
  for (size_t column = 0; column < block.columns.size(); ++column) {
    std::copy_n(&block.columns[column].codes[k], format.depth, codes.begin());
    const int scale = scale_of(block, block.product.b, column, k);
    for (uint32_t left = scale == kNanScale ? 0xFFFF : nan_rows; left != 0; left &= left - 1)
      sums[column][std::countr_zero(left)] = NAN;
    tile.add_products(codes, sums[column], scale);
  }
}

void flush(std::span<TileSums> sums) {
  for (TileSums& column : sums) {
    for (float& sum : column) sum = flushed(sum);
  }
}

void add_narrow_floats(const MatrixBlock& block) {
  const TileFormat format = format_of(block);
  const bool flushes = block.wave.family == Family::cdna2;
  const bool is_plain = format.sum_type == SumType::f32 && !block.wave.mode.saturates();
  const size_t columns = block.columns.size();
  for (size_t top = 0; top < block.rows.size(); top += kTileRows) {
    const size_t height = std::min<size_t>(kTileRows, block.rows.size());
    std::array<TileSums, kMostLines> sums = {};
    for (size_t i = 0; i < height; ++i) {
      const uint32_t* words = &word_of(block, top + i, 0);
      for (size_t j = 0; j < columns; ++j)
        sums[j][i] = is_plain ? float_of(words[j]) : load_sum(block, top + i, j);
    }
    if (flushes) flush(sums);
    for (int k = 0; k < depth_of(block); k += format.depth) add_tile(block, format, top, k, sums);
    if (flushes) flush(sums);
    for (size_t i = 0; i < height; ++i) {
      uint32_t* words = &word_of(block, top + i, 0);
      for (size_t j = 0; is_plain && j < columns; ++j) words[j] = bits_of(sums[j][i]);
      for (size_t j = 0; !is_plain && j < columns; ++j) store_sum(block, top + i, j, sums[j][i]);
    }
  }
}

void add_f32(const MatrixBlock& block, size_t row, size_t column) {
  const auto factor = [flushes = block.wave.mode.flushes_sources(true)](uint32_t code) {
    return flushes ? flushed(float_of(code)) : float_of(code);
  };
  float sum = load_sum(block, row, column);
  for (int k = 0; k < depth_of(block); ++k)
    sum = std::fma(factor(block.rows[row].codes[k]), factor(block.columns[column].codes[k]), sum);
  store_sum(block, row, column, sum);
}

void add_f64(const MatrixBlock& block, size_t row, size_t column) {
  const auto joined = [](uint32_t low, uint32_t high) {
    return std::bit_cast<double>(uint64_t{high} << 32 | low);
  };
  const auto& a = block.rows[row].codes;
  const auto& b = block.columns[column].codes;
  double sum = joined(word_of(block, row, column), word_of(block, row, column, 1));
  for (int k = 0; k < 2 * depth_of(block); k += 2)
    sum = std::fma(joined(a[k], a[k + 1]), joined(b[k], b[k + 1]), sum);
  for (int word = 0; word < 2; ++word)
    word_of(block, row, column, word) = std::bit_cast<uint64_t>(sum) >> 32 * word;
}

using Integers = std::array<int16_t, kMostDepth>;

Integers integers_of(const Line& line, const Element& element, int depth) {
  Integers values = {};
  const int sign = element.is_signed ? 1 << (element.bits - 1) : 0;
  for (int k = 0; k < depth; ++k)
    values[k] = static_cast<int16_t>((static_cast<int>(line.codes[k]) ^ sign) - sign);
  return values;
}

/// The manuals do not say how often a sum is clamped, so one that depends on that is not modelled.
int32_t clamped_sum(const MatrixBlock& block, const Integers& a, const Integers& b, int32_t before,
                    bool is_defined) {
  int64_t highest = before;
  int64_t lowest = before;
  for (int k = 0; k < depth_of(block); ++k) (a[k] * b[k] > 0 ? highest : lowest) += a[k] * b[k];
  if (is_defined && (highest > INT32_MAX || lowest < INT32_MIN) && highest != before &&
      lowest != before)
    block.wave.not_modelled("a clamped sum of integers of both signs that may overflow on the way");
  return static_cast<int32_t>(std::clamp<int64_t>(highest + lowest - before, INT32_MIN, INT32_MAX));
}

void add_integers(const MatrixBlock& block) {
  constexpr int32_t kMostDot = kMostDepth << 16;
  const Wavefront& wave = block.wave;
  const bool clamps =
      block.product.clamps ||
      (wave.mode.saturates() && (wave.family == Family::cdna3 || wave.family == Family::cdna4));
  const int depth = depth_of(block);
  std::array<Integers, kMostLines> columns;
  for (size_t j = 0; j < block.columns.size(); ++j)
    columns[j] = integers_of(block.columns[j], block.product.b.element, depth);
  for (size_t i = 0; i < block.rows.size(); ++i) {
    const Integers row = integers_of(block.rows[i], block.product.a.element, depth);
    for (size_t j = 0; j < block.columns.size(); ++j) {
      uint32_t& sum = word_of(block, i, j);
      if (const auto before = static_cast<int32_t>(sum);
          clamps && std::abs(int64_t{before}) > INT32_MAX - kMostDot) {
        sum = clamped_sum(block, row, columns[j], before,
                          (block.rows[i].taint | block.columns[j].taint) == 0);
        continue;
      }
      int32_t dot = 0;
      for (int first = 0; first < depth; first += 16) {
        for (int k = 0; k < 16; ++k) dot += row[first + k] * columns[j][first + k];
      }
      sum += dot;
    }
  }
}

}  // namespace

void add_products(const MatrixBlock& block) {
  const Element::Kind kind = block.product.a.element.kind;
  if (kind == Element::Kind::narrow_float) return add_narrow_floats(block);
  if (kind == Element::Kind::integer) return add_integers(block);
  for (size_t row = 0; row < block.rows.size(); ++row) {
    for (size_t column = 0; column < block.columns.size(); ++column)
      kind == Element::Kind::f32 ? add_f32(block, row, column) : add_f64(block, row, column);
  }
}

}  // namespace kcts::emu::amdgpu
