// How a warp's registers hold a matrix. A register spans eight lines, one for each four lanes, and
// those four hold runs of elements that follow each other along the line.
#pragma once

#include <optional>
#include <vector>

#include "emulator/ptx/instructions/matrix_product.hpp"
#include "emulator/ptx/instructions/scalar.hpp"

namespace kcts::emu::ptx {

struct Layout {
  Type type;
  int lines;
  int length;       // of a line, in elements
  int run;          // elements that a lane has side by side
  bool alternates;  // between two groups of eight lines; otherwise it ends one before the next

  /// Its lines are the rows of A, or the columns of B.
  static Layout of_factor(Type type, int lines, int depth, bool alternates);
  static Layout of_sums(Type type, int lines, int length);

  [[nodiscard]] int register_bits() const { return std::max(bits_of(type), 32); }
  [[nodiscard]] int per_register() const { return register_bits() / bits_of(type); }
  [[nodiscard]] int registers() const { return lines * length / kLanes / per_register(); }
};

struct Fragment {
  struct Register {
    Slot slot;
    int line;   // of lane 0
    int first;  // element of lane 0
  };

  Layout layout;
  std::vector<Register> registers;

  /// An operand of `count` registers, if that is not 0, repeats the layout's.
  static Fragment source(Decoder& decoder, size_t operand, Layout layout, size_t count = 0);
  static Fragment destination(Decoder& decoder, size_t operand, Layout layout, size_t count = 0);

  void require_landed(Warp& warp) const;
  void read_lines(Warp& warp, std::span<Line> lines) const;
  /// The fragment's lines are the rows of the sums, unless it `is_transposed`.
  void read_sums(const Warp& warp, bool is_transposed, Sums& sums) const;
  void write_sums(Warp& warp, bool is_transposed, const Sums& sums) const;
};

/// Which two of each four places a sparse A has.
struct Sparsity {
  Slot metadata;
  int selector;

  /// From the operand at `index`, and the next.
  static Sparsity take(Decoder& decoder, size_t index, const Arithmetic& arithmetic);
  /// Moves the rows' elements to their places.
  void expand(Warp& warp, const Arithmetic& arithmetic, Rows& rows) const;
};

/// For an instruction that is `.aligned`, after Decoder::converge.
void require_whole_warp(const Warp& warp);
/// Comes before and after a load or a store of a matrix. That is the act of the whole warp, so it
/// cannot race with what one of its lanes does.
void order_lanes(Warp& warp);

}  // namespace kcts::emu::ptx
