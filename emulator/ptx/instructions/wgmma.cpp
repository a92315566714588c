// wgmma.mma_async. Each warp of the warpgroup multiplies its own 16 rows.
#include <cstring>

#include "emulator/ptx/instructions/fragments.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr int kPieceBytes = 16;

/// What a matrix descriptor says. The matrix is in atoms of eight rows, each `width` bytes long.
struct SharedMatrix {
  uint32_t start;
  uint32_t leading;
  uint32_t stride;
  uint32_t phase;  // the row of an atom at which the swizzle begins
  uint32_t width;

  static SharedMatrix of(Warp& warp, Slot descriptor) {
    warp.require_defined(descriptor, "is a matrix descriptor");
    const uint64_t* lanes = warp.lanes<uint64_t>(descriptor);
    if (std::count(lanes, lanes + kLanes, lanes[0]) != kLanes)
      warp.not_modelled("a wgmma whose lanes have different descriptors");
    const auto bytes = [&](int bit) {
      return static_cast<uint32_t>(lanes[0] >> bit & 0x3FFF) * 16;
    };
    return {bytes(0), bytes(16), bytes(32), static_cast<uint32_t>(lanes[0] >> 49 & 7),
            std::array<uint32_t, 4>{16, 128, 64, 32}[lanes[0] >> 62]};
  }

  /// The 16 bytes from `byte` on, in a row of a matrix whose atoms are so far apart.
  Reached read(Warp& warp, uint32_t row, uint32_t byte, uint32_t down, uint32_t across) const {
    const uint32_t plain = start + row / 8 * down + row % 8 * width +
                           (byte >> std::countr_zero(width)) * across + (byte & (width - 1));
    return warp.async.read_for_matrix(warp, plain ^ ((plain / 128 - phase) * 16 & (width - 1)));
  }

  void read_lines(Warp& warp, int first, int bytes, size_t element, std::span<Line> lines) const {
    for (size_t i = 0; i < lines.size(); ++i) {
      for (int byte = 0; byte < bytes; byte += kPieceBytes) {
        const Reached piece = read(warp, first + i, byte, stride, leading);
        std::memcpy(&lines[i].bytes[byte], piece.bytes, kPieceBytes);
        if (is_defined(piece)) continue;
        for (size_t offset = 0; offset < kPieceBytes && lines[i].taint == 0; offset += element)
          lines[i].taint = warp.taint_at(piece, offset, element, 0);
      }
    }
  }

  /// Of 16-bit elements, where each row in memory has one value of k.
  void read_transposed(Warp& warp, int first, int bytes, std::span<Line> lines) const {
    const auto [down, across] =
        width == 16 ? std::pair(leading, stride) : std::pair(stride, leading);
    for (size_t group = 0; group < lines.size(); group += 8) {
      for (int k = 0; k < bytes / 2; ++k) {
        const Reached piece = read(warp, k, 2 * (first + group), down, across);
        for (size_t i = 0; i < 8; ++i)
          std::memcpy(&lines[group + i].bytes[2 * k], piece.bytes + 2 * i, 2);
        if (is_defined(piece)) continue;
        for (size_t i = 0; i < 8; ++i) {
          if (lines[group + i].taint == 0)
            lines[group + i].taint = warp.taint_at(piece, 2 * i, 2, 0);
        }
      }
    }
  }

  static bool is_defined(Reached piece) {
    constexpr std::array<Taint, kPieceBytes> kNone = {};
    return piece.taints == nullptr || std::memcmp(piece.taints, kNone.data(), kPieceBytes) == 0;
  }
};

struct SharedFactor {
  Slot descriptor = 0;
  bool is_transposed = false;

  void read(Warp& warp, int first, int bytes, Type type, std::span<Line> lines) const {
    const SharedMatrix matrix = SharedMatrix::of(warp, descriptor);
    is_transposed ? matrix.read_transposed(warp, first, bytes, lines)
                  : matrix.read_lines(warp, first, bytes, bytes_of(type), lines);
  }
};

struct GroupProduct {
  Arithmetic arithmetic;
  Fragment before;
  Fragment after;
  std::optional<Fragment> a_in_registers = {};
  SharedFactor a = {};
  SharedFactor b = {};
  std::optional<Sparsity> sparsity = {};
  Slot keeps_sums = 0;

  void operator()(Warp& warp) const {
    require_whole_warp(warp);
    if ((warp.number / 4 + 1) * 4 * kLanes > warp.machine.threads)
      warp.not_modelled("a wgmma in a warpgroup of fewer than 128 threads");
    Rows rows = {};
    if (a_in_registers) {
      a_in_registers->read_lines(warp, rows);
    } else {
      a.read(warp, warp.number % 4 * kTileRows, 32, arithmetic.row_type, rows);
    }
    if (sparsity) sparsity->expand(warp, arithmetic, rows);
    std::array<Line, kMostColumns> room;
    const std::span columns(room.data(), after.layout.length);
    for (Line& line : columns) line.taint = 0;
    b.read(warp, 0, arithmetic.line_bytes(), arithmetic.column_type, columns);

    warp.require_defined(keeps_sums, "decides whether wgmma keeps its sums");
    const Mask keeping = warp.where(keeps_sums);
    if (keeping != 0 && keeping != kWholeWarp)
      warp.not_modelled("a wgmma whose lanes differ in scale-d");
    Sums sums;
    sums.clear(after.layout.length);
    if (keeping != 0) before.read_sums(warp, false, sums);
    arithmetic.add_products(warp.machine, rows, columns, sums);
    after.write_sums(warp, false, sums);
    for (const Fragment::Register& at : after.registers)
      warp.shadows[at.slot].ticket = warp.async.matrix_ticket();
  }
};

bool choice(const Decoder& decoder, size_t operand, int64_t no, int64_t yes) {
  const int64_t value = decoder.immediate(operand);
  if (value != no && value != yes)
    decoder.malformed("it has " + std::to_string(value) + " where it needs " + std::to_string(no) +
                      " or " + std::to_string(yes));
  return value == yes;
}

bool wgmma(Decoder& decoder) {
  if (!decoder.take("mma_async")) return false;
  decoder.require_target(90);
  const bool is_sparse = decoder.take("sp");
  decoder.take("sync");
  decoder.take("aligned");
  const Shape shape = Shape::take(decoder);
  const Type d = decoder.take_type();
  const Type a = decoder.take_type();
  const Type b = decoder.take_type();
  Arithmetic arithmetic{.row_type = a,
                        .column_type = b,
                        .sum_type = d,
                        .depth = shape.k,
                        .is_sparse = is_sparse,
                        .is_wgmma = true};
  arithmetic.take_options(decoder);
  if (shape.m != 64 || shape.n <= 0 || shape.n > kMostColumns || shape.n % 8 != 0 ||
      shape.k * bits_of(a) != (is_sparse ? 512 : 256) || a == Type::f64 || bits_of(a) == 4 ||
      (a == Type::b1 && is_sparse))
    decoder.malformed("its shape and types do not go together");

  decoder.converge();
  const Layout sums = Layout::of_sums(d, kTileRows, shape.n);
  GroupProduct step{arithmetic, Fragment::source(decoder, 0, sums),
                    Fragment::destination(decoder, 0, sums)};
  if (decoder.operand(1).form == Operand::Form::vector) {
    step.a_in_registers =
        Fragment::source(decoder, 1, Layout::of_factor(a, kTileRows, 256 / bits_of(a), true));
  } else {
    step.a.descriptor = decoder.source<uint64_t>(decoder.operand(1));
  }
  step.b.descriptor = decoder.source<uint64_t>(decoder.operand(2));
  if (is_sparse) step.sparsity = Sparsity::take(decoder, 3, arithmetic);
  size_t next = is_sparse ? 5 : 3;
  step.keeps_sums = decoder.source<bool>(decoder.operand(next++));
  for (int factor = 0; factor < 2 && d != Type::s32; ++factor)
    step.arithmetic.is_negated = step.arithmetic.is_negated != choice(decoder, next++, 1, -1);
  if (bits_of(a) == 16) {
    if (!step.a_in_registers) step.a.is_transposed = choice(decoder, next++, 0, 1);
    step.b.is_transposed = choice(decoder, next++, 0, 1);
  }
  require_operands(decoder, next);
  decoder.emit(std::move(step));
  return true;
}

const InstructionFamily kFamily = {{"wgmma", wgmma}};

}  // namespace
}  // namespace kcts::emu::ptx
