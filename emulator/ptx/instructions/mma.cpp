#include "emulator/ptx/instructions/mma.hpp"

#include <cmath>

namespace kcts::emu::ptx {

void RegisterProduct::operator()(Warp& warp) const {
  require_whole_warp(warp);
  Rows a = {};
  std::array<Line, 32> room;
  const std::span b(room.data(), columns.layout.lines);
  for (Line& line : b) line.taint = 0;
  rows.read_lines(warp, a);
  if (sparsity) sparsity->expand(warp, arithmetic, a);
  columns.read_lines(warp, b);
  Sums sums;
  sums.clear(columns.layout.lines);
  before.require_landed(warp);
  before.read_sums(warp, is_transposed, sums);
  arithmetic.add_products(warp.machine, a, b, sums);
  after.write_sums(warp, is_transposed, sums);
}

namespace {

/// Volta's m8n8k4 on f16: four products, each in two quads that are 16 lanes apart. For later chips
/// ptxas writes it out in f32 arithmetic.
struct QuadProducts {
  struct Matrix {
    std::vector<Slot> slots;
    bool is_f16;
    bool is_across = false;  // a lane has one k of four lines, and not one line

    float at(Warp& warp, int lane, int index, Taint& taint) const {
      const Slot slot = slots[is_f16 ? index / 2 : index];
      if (warp.taint_of(slot, lane) != 0) taint = warp.taint_of(slot, lane) | kDerived;
      const uint32_t bits = warp.lanes(slot)[lane];
      return is_f16 ? widen(bits >> index % 2 * 16 & 0xFFFF, minifloat::f16())
                    : from_lane<float>(bits);
    }
  };

  Matrix d, a, b, c;

  float sum_at(Warp& warp, int quad, int row, int column, Taint& taint) const {
    const auto factor = [&](const Matrix& matrix, int line, int k) {
      return matrix.at(warp, quad + line / 4 * 16 + (matrix.is_across ? k : line % 4),
                       matrix.is_across ? line % 4 : k, taint);
    };
    std::array<float, 4> products;  // exact
    for (int k = 0; k < 4; ++k) products[k] = factor(a, row, k) * factor(b, column, k);
    const int first = quad + row / 4 * 16;
    const float sum =
        c.is_f16 ? c.at(warp, first + row % 4, column, taint)
                 : c.at(warp, first + (row & 1) + (column & 2), (column & 5) + (row & 2), taint);
    if (d.is_f16) return sum + (products[0] + products[1]) + (products[2] + products[3]);
    return sum + (0 + products[0] + products[1] + products[2] + products[3]);
  }

  void operator()(Warp& warp) const {
    require_whole_warp(warp);
    warp.machine.used_matrix_unit = true;
    for (const Matrix* matrix : {&a, &b, &c}) {
      for (const Slot slot : matrix->slots) warp.require_landed(slot);
    }
    uint32_t results[8][kLanes] = {};
    Mask undefined[8] = {};
    Taint any_taint = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int i = 0; i < 8; ++i) {
        const int row = lane / 16 * 4 + (d.is_f16 ? lane % 4 : (lane & 1) + (i & 2));
        Taint taint = 0;
        const float sum = sum_at(warp, lane & 12, row, d.is_f16 ? i : (i & 5) + (lane & 2), taint);
        if (d.is_f16) results[i / 2][lane] |= narrow(sum, minifloat::f16()) << i % 2 * 16;
        if (!d.is_f16) results[i][lane] = std::isnan(sum) ? kF32.nan : to_lane(sum);
        if (taint == 0) continue;
        undefined[i] |= Mask{1} << lane;
        any_taint = taint;
      }
    }
    for (size_t i = 0; i < d.slots.size(); ++i) {
      warp.write(d.slots[i], results[i]);
      warp.define(d.slots[i], d.is_f16 ? undefined[2 * i] & undefined[2 * i + 1] : undefined[i],
                  any_taint);
    }
  }
};

bool quad_products(Decoder& decoder, bool a_is_row, bool b_is_row, Type d, Type c) {
  if (c != Type::f16 && c != d) decoder.malformed("its types do not go together");
  const auto sources = [&](size_t operand, size_t count) {
    std::vector<Slot> slots;
    for (const Operand& part : decoder.elements(operand, count))
      slots.push_back(decoder.source(part));
    return slots;
  };
  QuadProducts step{{{}, d == Type::f16},
                    {sources(1, 2), true, !a_is_row},
                    {sources(2, 2), true, b_is_row},
                    {sources(3, bits_of(c) / 4), c == Type::f16}};
  for (const Operand& part : decoder.elements(0, bits_of(d) / 4))
    step.d.slots.push_back(decoder.destination(part));
  decoder.emit(std::move(step));
  return true;
}

bool has_shape(const Arithmetic& arithmetic, Shape shape) {
  const int bits = shape.k * bits_of(arithmetic.row_type);
  const bool is_f64 = arithmetic.row_type == Type::f64;
  if (shape.n != 8 || (shape.m != 8 && shape.m != 16)) return false;
  if (arithmetic.is_sparse)
    return shape.m == 16 && !is_f64 && arithmetic.row_type != Type::b1 &&
           (bits == 256 || bits == 512);
  if (shape.m == 8) return is_f64 ? shape.k == 4 : arithmetic.sum_type == Type::s32 && bits == 128;
  return is_f64 ? shape.k == 4 || shape.k == 8 || shape.k == 16 : bits == 128 || bits == 256;
}

bool mma(Decoder& decoder) {
  if (!decoder.take_starting("kind::").empty()) decoder.not_modelled();
  const bool is_sparse = decoder.take_one_of({"sp", "sp::ordered_metadata"}) >= 0;
  decoder.take("sync");
  decoder.take("aligned");
  const Shape shape = Shape::take(decoder);
  const bool a_is_row = decoder.take_one_of({"row", "col"}) == 0;
  const bool b_is_row = decoder.take_one_of({"row", "col"}) == 0;
  const Type d = decoder.take_type();
  const Type a = decoder.take_type();
  const Type b = decoder.take_type();
  const Type c = decoder.take_type();
  Arithmetic arithmetic{
      .row_type = a, .column_type = b, .sum_type = d, .depth = shape.k, .is_sparse = is_sparse};
  arithmetic.take_options(decoder);
  require_operands(decoder, is_sparse ? 6 : 4);
  decoder.converge();
  if (shape == Shape{8, 8, 4} && a == Type::f16 && !is_sparse)
    return quad_products(decoder, a_is_row, b_is_row, d, c);
  if (!has_shape(arithmetic, shape) || c != d) decoder.not_modelled();
  if (!a_is_row || b_is_row) decoder.malformed("its layouts must be .row.col");

  const Layout sums = Layout::of_sums(d, shape.m, shape.n);
  RegisterProduct step{
      arithmetic,
      Fragment::source(decoder, 1,
                       Layout::of_factor(a, shape.m, shape.k / (is_sparse ? 2 : 1), true)),
      Fragment::source(decoder, 2, Layout::of_factor(b, shape.n, shape.k, false)),
      Fragment::source(decoder, 3, sums), Fragment::destination(decoder, 0, sums)};
  if (is_sparse) step.sparsity = Sparsity::take(decoder, 4, arithmetic);
  decoder.emit(std::move(step));
  return true;
}

const InstructionFamily kFamily = {{"mma", mma}};

}  // namespace
}  // namespace kcts::emu::ptx
