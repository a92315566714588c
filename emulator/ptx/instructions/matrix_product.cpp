#include "emulator/ptx/instructions/matrix_product.hpp"

#include <cmath>
#include <cstdio>
#include <cstring>

#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {
namespace {

bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }

template <class T>
T element(const Line& line, int index) {
  T value;
  std::memcpy(&value, &line.bytes[index * sizeof(T)], sizeof value);
  return value;
}

/// In whole vectors, so it may go beyond `depth`.
template <class T, int kIgnoredBits = 0>
void widen_codes(const Line& line, int depth, uint32_t* __restrict codes) {
  constexpr int kStep = 16 / sizeof(T);
  for (int first = 0; first < depth; first += kStep) {
    for (int k = 0; k < kStep; ++k) codes[first + k] = element<T>(line, first + k) >> kIgnoredBits;
  }
}

/// Makes two passes of a line of FP8, as f16, which take turns at `run` elements.
void deal_as_f16(Type type, int depth, int run, TileLine& codes) {
  static const auto of_e4m3 = [] {
    std::array<uint16_t, 256> table;
    for (uint32_t code = 0; code < table.size(); ++code)
      table[code] = narrow(widen(code, minifloat::e4m3fn()), minifloat::f16());
    return table;
  }();
  const TileLine before = codes;
  const int shift = std::countr_zero(static_cast<unsigned>(run));
  for (int k = 0; k < depth; ++k) {
    const int to = (k >> shift & 1) * depth / 2 + (k >> shift >> 1 << shift) + (k & (run - 1));
    codes[to] = type == Type::e4m3 ? of_e4m3[before[k]] : before[k] << 8;
  }
}

void add_floats(const Arithmetic& how, const Architecture& arch, const Rows& rows,
                std::span<const Line> columns, Sums& sums) {
  // Where mma has no unit for FP8, ptxas runs the 16-bit one twice, from 0, and then adds C.
  const bool via_f16 = is_fp8(how.row_type) && !how.is_wgmma && arch.fp8_mma_via_f16;
  const int run = how.is_sparse ? 4 : 2;
  const auto bytes = static_cast<int>(bytes_of(how.row_type));
  TileFormat format{bytes == 1 && !via_f16 ? arch.fp8_accumulator : arch.b16_accumulator,
                    spec_of(via_f16 ? Type::f16 : how.row_type),
                    spec_of(via_f16 ? Type::f16 : how.column_type),
                    how.sum_type == Type::f16 ? SumType::f16 : SumType::f32, how.depth};
  int64_t& block = format.unit.block;
  if (bytes == 4) block = std::max<int64_t>(block / 2, 1);
  if (how.is_sparse) block *= 2;
  block = std::min<int64_t>(block, via_f16 ? how.depth / 2 : how.most_block);

  const auto unpack = [&](const Line& line, Type type, TileLine& codes) {
    if (bytes == 1) widen_codes<uint8_t>(line, how.depth, codes.data());
    if (bytes == 2) widen_codes<uint16_t>(line, how.depth, codes.data());
    if (bytes == 4) widen_codes<uint32_t, 13>(line, how.depth, codes.data());
    if (via_f16) deal_as_f16(type, how.depth, run, codes);
  };
  std::array<Tile::Row, kTileRows> tile_rows;
  for (int row = 0; row < kTileRows; ++row) {
    auto& [codes, absent, scale] = tile_rows[row];
    unpack(rows[row], how.row_type, codes);
    for (int k = 0; how.is_negated && k < how.depth; ++k) codes[k] ^= format.row_spec.sign;
    for (int k = 0; how.is_sparse && k < how.depth; ++k) {
      const int to = via_f16 ? k / run % 2 * how.depth / 2 + k / run / 2 * run + k % run : k;
      absent |= (rows[row].absent >> k * bytes & 1) << to;
    }
  }
  const Tile tile(format, tile_rows);
  TileLine codes = {};
  for (size_t column = 0; column < columns.size(); ++column) {
    unpack(columns[column], how.column_type, codes);
    TileSums& totals = sums.narrow[column];
    TileSums products = {};
    tile.add_products(codes, via_f16 ? products : totals);
    for (int row = 0; via_f16 && row < kTileRows; ++row) totals[row] += products[row];
    for (float& total : totals) total = std::isnan(total) ? minifloat::float_of(kF32.nan) : total;
  }
}

void add_doubles(const Arithmetic& how, const Rows& rows, std::span<const Line> columns,
                 Sums& sums) {
  const HostRounding rounding(how.rounding);
  for (size_t column = 0; column < columns.size(); ++column) {
    for (int row = 0; row < kTileRows; ++row) {
      double& sum = sums.wide[column][row];
      for (int k = 0; k < how.depth; ++k) {
        const auto a = element<double>(rows[row], k);
        const auto b = element<double>(columns[column], k);
        sum = with_nan_of(std::fma(a, b, sum), b, sum, a);
      }
    }
  }
}

using Integers = std::array<int16_t, 128>;

Integers integers_of(const Line& line, Type type, int depth) {
  Integers values = {};
  const int bits = bits_of(type);
  const int sign = type == Type::s8 || type == Type::s4 ? 1 << (bits - 1) : 0;
  for (int k = 0; k < depth; ++k) {
    const int code = element<uint8_t>(line, k * bits / 8) >> k * bits % 8 & ((1 << bits) - 1);
    values[k] = static_cast<int16_t>((code ^ sign) - sign);
  }
  return values;
}

int32_t dot_of(const Integers& a, const Integers& b, int depth) {
  int32_t dot = 0;
  for (int first = 0; first < depth; first += 16) {
    for (int k = 0; k < 16; ++k) dot += a[first + k] * b[first + k];
  }
  return dot;
}

int32_t count_of(const Arithmetic& how, const Line& row, const Line& column) {
  int32_t count = 0;
  for (int word = 0; word < how.depth / 64; ++word) {
    const auto a = element<uint64_t>(row, word);
    const auto b = element<uint64_t>(column, word);
    count += std::popcount(how.is_xor ? a ^ b : a & b);
  }
  return count;
}

void add_integers(const Arithmetic& how, const Rows& rows, std::span<const Line> columns,
                  Sums& sums) {
  const bool are_bits = how.row_type == Type::b1;
  const int depth = are_bits ? 0 : how.depth;
  std::array<Integers, kTileRows> a;
  for (int row = 0; row < kTileRows; ++row) a[row] = integers_of(rows[row], how.row_type, depth);
  for (size_t column = 0; column < columns.size(); ++column) {
    const Integers b = integers_of(columns[column], how.column_type, depth);
    for (int row = 0; row < kTileRows; ++row) {
      int64_t sum = std::bit_cast<int32_t>(sums.narrow[column][row]);
      sum += are_bits ? count_of(how, rows[row], columns[column]) : dot_of(a[row], b, depth);
      if (how.saturates) sum = std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX);
      sums.narrow[column][row] = std::bit_cast<float>(static_cast<uint32_t>(sum));
    }
  }
}

/// Kernels multiply rows of junk and then mask their stores, so the rest stays defined.
void spread_taints(const Rows& rows, std::span<const Line> columns, Sums& sums) {
  uint16_t undefined_rows = 0;
  for (int row = 0; row < kTileRows; ++row) {
    if (rows[row].taint == 0) continue;
    undefined_rows |= 1 << row;
    sums.taint = rows[row].taint;
  }
  for (size_t column = 0; column < columns.size(); ++column) {
    const Taint taint = columns[column].taint;
    sums.undefined_rows[column] |= taint != 0 ? 0xFFFF : undefined_rows;
    if (taint != 0) sums.taint = taint;
  }
  if (sums.taint != 0) sums.taint |= kDerived;
}

bool go_together(Type a, Type b, Type sum) {
  const auto both_among = [&](Type one, Type other) {
    return (a == one || a == other) && (b == one || b == other);
  };
  if (both_among(Type::e4m3, Type::e5m2) || both_among(Type::f16, Type::f16))
    return sum == Type::f16 || sum == Type::f32;
  if (both_among(Type::s8, Type::u8) || both_among(Type::s4, Type::u4) ||
      both_among(Type::b1, Type::b1))
    return sum == Type::s32;
  if (a == Type::bf16 || a == Type::tf32) return b == a && sum == Type::f32;
  return a == Type::f64 && b == a && sum == a;
}

}  // namespace

void Sums::clear(int columns) {
  std::fill_n(narrow.begin(), columns, TileSums{});
  std::fill_n(undefined_rows.begin(), columns, 0);
  wide = {};
}

Shape Shape::take(Decoder& decoder) {
  for (const std::string_view start : {"m8n", "m16n", "m32n", "m64n"}) {
    const std::string name(decoder.take_starting(start));
    Shape shape{};
    char more = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): three digits cannot overflow
    if (std::sscanf(name.c_str(), "m%3dn%3dk%3d%c", &shape.m, &shape.n, &shape.k, &more) == 3)
      return shape;
  }
  decoder.malformed("it lacks a shape");
}

void Arithmetic::take_options(Decoder& decoder) {
  if (!go_together(row_type, column_type, sum_type)) decoder.not_modelled();
  if (is_fp8(row_type)) decoder.require_target(89);
  if (sum_type == Type::f64) rounding = take_rounding(decoder).value_or(Rounding::nearest);
  if (row_type == Type::b1) {
    is_xor = decoder.take("xor");
    if (!(is_xor || decoder.take("and")) || !decoder.take("popc"))
      decoder.malformed("it needs .and.popc or .xor.popc");
  } else if (sum_type == Type::s32) {
    saturates = decoder.take("satfinite");
  }
}

void Arithmetic::add_products(Machine& machine, const Rows& rows, std::span<const Line> columns,
                              Sums& sums) const {
  machine.used_matrix_unit = true;
  machine.steps += columns.size() * depth;  // a column's 16 products take as long as an access
  spread_taints(rows, columns, sums);
  if (sum_type == Type::s32) return add_integers(*this, rows, columns, sums);
  if (sum_type == Type::f64) return add_doubles(*this, rows, columns, sums);
  add_floats(*this, machine.arch, rows, columns, sums);
}

}  // namespace kcts::emu::ptx
