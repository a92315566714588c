#include "emulator/ptx/instructions/fragments.hpp"

#include <cstring>

namespace kcts::emu::ptx {
namespace {

Fragment::Register place(const Layout& layout, int index, Slot slot) {
  index %= layout.registers();
  const int per_run = layout.run / layout.per_register();
  const int pieces = layout.length / (4 * layout.run);  // along a line
  const int groups = layout.alternates && layout.lines > 8 ? 2 : 1;
  const int piece = index / per_run;
  return {slot, 8 * (piece / (groups * pieces) * groups + piece % groups),
          piece / groups % pieces * 4 * layout.run + index % per_run};
}

template <class T>
void copy_lanes(const Warp& warp, const Fragment::Register& from, int offset,
                std::span<Line> lines) {
  for (int group = 0; group < 8; ++group) {
    std::memcpy(&lines[from.line + group].bytes[offset], warp.lanes<T>(from.slot) + 4 * group,
                4 * sizeof(T));
  }
}

/// Calls `action` with each lane, and the column and row of its register's first sum.
template <class Action>
void each_lane(const Fragment::Register& at, bool is_transposed, Action action) {
  for (int group = 0; group < 8; ++group) {
#pragma GCC unroll 4
    for (int member = 0; member < 4; ++member) {
      const int line = at.line + group;
      const int along = at.first + 2 * member;
      action(4 * group + member, is_transposed ? line : along, is_transposed ? along : line);
    }
  }
}

/// The bytes that one index of the metadata stands for.
int unit_bytes(const Arithmetic& arithmetic) { return bits_of(arithmetic.row_type) > 8 ? 2 : 1; }

/// How many of four lanes it takes to describe their two rows.
int describing_lanes(const Arithmetic& arithmetic) {
  return arithmetic.line_bytes() / unit_bytes(arithmetic) / 16;
}

}  // namespace

Layout Layout::of_factor(Type type, int lines, int depth, bool alternates) {
  return {type, lines, depth, std::max(32 / bits_of(type), 1), alternates};
}

Layout Layout::of_sums(Type type, int lines, int length) { return {type, lines, length, 2, true}; }

Fragment Fragment::source(Decoder& decoder, size_t operand, Layout layout, size_t count) {
  Fragment fragment{layout, {}};
  const auto parts = decoder.elements(operand, count != 0 ? count : layout.registers());
  for (int i = 0; i < layout.registers(); ++i)
    fragment.registers.push_back(
        place(layout, i, decoder.source(parts[i], layout.type == Type::f64)));
  return fragment;
}

Fragment Fragment::destination(Decoder& decoder, size_t operand, Layout layout, size_t count) {
  Fragment fragment{layout, {}};
  int index = 0;
  for (const Operand& part : decoder.elements(operand, count != 0 ? count : layout.registers())) {
    fragment.registers.push_back(
        place(layout, index++, decoder.destination(part, layout.type == Type::f64, false)));
  }
  return fragment;
}

void Fragment::require_landed(Warp& warp) const {
  for (const Register& at : registers) {
    if (warp.shadows[at.slot].ticket != 0) warp.require_landed(at.slot);
  }
}

void Fragment::read_lines(Warp& warp, std::span<Line> lines) const {
  require_landed(warp);
  for (const Register& at : registers) {
    const int offset = at.first * bits_of(layout.type) / 8;
    layout.type == Type::f64 ? copy_lanes<uint64_t>(warp, at, offset, lines)
                             : copy_lanes<uint32_t>(warp, at, offset, lines);
    const Shadow& shadow = warp.shadows[at.slot];
    for (Mask rest = shadow.undefined; rest != 0; rest &= rest - 1)
      lines[at.line + std::countr_zero(rest) / 4].taint = shadow.taint;
  }
}

void Fragment::read_sums(const Warp& warp, bool is_transposed, Sums& sums) const {
  const int across = is_transposed ? 0 : 1;  // where the second f16 of a register is
  for (const Register& at : registers) {
    const uint32_t* lanes = warp.lanes(at.slot);
    if (layout.type == Type::f64) {
      each_lane(at, false, [&](int lane, int column, int row) {
        sums.wide[column][row] = from_lane<double>(warp.lanes<double>(at.slot)[lane]);
      });
    } else if (layout.type == Type::f16) {
      each_lane(at, is_transposed, [&](int lane, int column, int row) {
        sums.narrow[column][row] = widen(lanes[lane] & 0xFFFF, minifloat::f16());
        sums.narrow[column + across][row + 1 - across] = widen(lanes[lane] >> 16, minifloat::f16());
      });
    } else {
      each_lane(at, is_transposed, [&](int lane, int column, int row) {
        sums.narrow[column][row] = from_lane<float>(lanes[lane]);
      });
    }
    const Shadow& shadow = warp.shadows[at.slot];
    if (shadow.undefined == 0) continue;
    sums.taint = shadow.taint;
    each_lane(at, is_transposed, [&](int lane, int column, int row) {
      const Mask is_undefined = shadow.undefined >> lane & 1;
      sums.undefined_rows[column] |= is_undefined << row;
      if (layout.type == Type::f16)
        sums.undefined_rows[column + across] |= is_undefined << (row + 1 - across);
    });
  }
}

void Fragment::write_sums(Warp& warp, bool is_transposed, const Sums& sums) const {
  const int across = is_transposed ? 0 : 1;
  for (const Register& at : registers) {
    uint32_t* lanes = warp.lanes(at.slot);
    if (layout.type == Type::f64) {
      each_lane(at, false, [&](int lane, int column, int row) {
        warp.lanes<double>(at.slot)[lane] = to_lane(sums.wide[column][row]);
      });
    } else if (layout.type == Type::f16) {
      each_lane(at, is_transposed, [&](int lane, int column, int row) {
        lanes[lane] = narrow(sums.narrow[column][row], minifloat::f16()) |
                      narrow(sums.narrow[column + across][row + 1 - across], minifloat::f16())
                          << 16;
      });
    } else {
      each_lane(at, is_transposed, [&](int lane, int column, int row) {
        lanes[lane] = to_lane(sums.narrow[column][row]);
      });
    }
    Mask undefined = 0;
    if (sums.taint != 0) {
      each_lane(at, is_transposed, [&](int lane, int column, int row) {
        Mask is_undefined = sums.undefined_rows[column] >> row & 1;
        // As in memory, a pair is undefined only if both its halves are.
        if (layout.type == Type::f16)
          is_undefined &= sums.undefined_rows[column + across] >> (row + 1 - across);
        undefined |= is_undefined << lane;
      });
    }
    warp.define(at.slot, undefined, sums.taint);
  }
}

Sparsity Sparsity::take(Decoder& decoder, size_t index, const Arithmetic& arithmetic) {
  const int64_t selector = decoder.immediate(index + 1);
  if (selector < 0 || selector >= 4 / describing_lanes(arithmetic))
    decoder.malformed("its sparsity selector is out of range");
  return {decoder.source(decoder.operand(index)), static_cast<int>(selector)};
}

void Sparsity::expand(Warp& warp, const Arithmetic& arithmetic, Rows& rows) const {
  warp.require_landed(metadata);
  const int unit = unit_bytes(arithmetic);
  const int lanes = describing_lanes(arithmetic);
  for (int row = 0; row < kTileRows; ++row) {
    Line& line = rows[row];
    const auto packed = std::exchange(line.bytes, {});
    line.absent = ~uint64_t{0};
    for (int group = 0; group < 4 * lanes; ++group) {
      // A lane has four groups of both rows, or with bytes eight groups of one.
      const int lane =
          row % 8 * 4 + selector * lanes + (unit == 2 ? group / 4 : group / 8 * 2 + row / 8);
      const int nibble = unit == 2 ? row / 8 * 4 + group % 4 : group % 8;
      const uint32_t indices = warp.lanes(metadata)[lane] >> 4 * nibble & 15;
      if (const Taint taint = warp.taint_of(metadata, lane); taint != 0) {
        line.taint = taint;
      } else if (indices % 4 >= indices / 4 ||
                 (arithmetic.row_type == Type::tf32 && indices != 0b0100 && indices != 0b1110)) {
        warp.not_modelled("sparsity metadata whose indices do not rise, or that splits a tf32");
      }
      for (int i = 0; i < 2; ++i) {
        const uint32_t to = (4 * group + (indices >> 2 * i & 3)) * unit;
        std::memcpy(&line.bytes[to], &packed[(2 * group + i) * unit], unit);
        line.absent &= ~(((uint64_t{1} << unit) - 1) << to);
      }
    }
  }
}

void require_whole_warp(const Warp& warp) {
  if (warp.active != kWholeWarp)
    warp.not_modelled("a matrix instruction that only some lanes of the warp reach");
}

void order_lanes(Warp& warp) { warp.executor.wave_barrier(warp.number, kWholeWarp); }

}  // namespace kcts::emu::ptx
