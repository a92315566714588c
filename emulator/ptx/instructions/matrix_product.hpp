// The arithmetic of mma, wmma and wgmma, on operands that are no longer spread over lanes.
#pragma once

#include <array>
#include <span>

#include "emulator/isa/rounding.hpp"
#include "emulator/machine/matrix_tile.hpp"
#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {

inline constexpr int kMostColumns = 256;

/// A row of A or a column of B, packed as in memory.
struct Line {
  alignas(16) std::array<std::byte, 128> bytes;
  Taint taint;
  uint64_t absent;  // the bytes that a sparse row leaves out, which are 0
};

using Rows = std::array<Line, kTileRows>;

/// The running sums, by column. Those of f16 are widened, and integers keep their bits.
struct Sums {
  alignas(32) std::array<TileSums, kMostColumns> narrow;
  std::array<std::array<double, kTileRows>, 8> wide;
  std::array<uint16_t, kMostColumns> undefined_rows;
  Taint taint = 0;

  void clear(int columns);
};

struct Shape {
  int m, n, k;

  /// Takes a modifier such as m16n8k16.
  static Shape take(Decoder& decoder);
  bool operator==(const Shape&) const = default;
};

struct Arithmetic {
  Type row_type;
  Type column_type;
  Type sum_type;
  int depth = 0;
  int most_block = kMostTileDepth;        // products that the unit is given at a time
  Rounding rounding = Rounding::nearest;  // of f64
  bool saturates = false;
  bool is_xor = false;
  bool is_sparse = false;
  bool is_negated = false;
  bool is_wgmma = false;

  /// Takes the modifiers that its types may have, and refuses types that do not go together.
  void take_options(Decoder& decoder);
  [[nodiscard]] int line_bytes() const { return depth * bits_of(row_type) / 8; }
  void add_products(Machine& machine, const Rows& rows, std::span<const Line> columns,
                    Sums& sums) const;
};

}  // namespace kcts::emu::ptx
