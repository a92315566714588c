// PTX leaves the layouts of wmma's fragments open. These are Hopper's.
#include "emulator/ptx/instructions/mma.hpp"

namespace kcts::emu::ptx {
namespace {

enum class Role : uint8_t { a, b, sums };

bool has_factors(Shape shape, Type type) {
  if (shape == Shape{16, 16, 16} || shape == Shape{32, 8, 16} || shape == Shape{8, 32, 16})
    return type == Type::f16 || type == Type::bf16 || type == Type::s8 || type == Type::u8;
  if (shape == Shape{8, 8, 32}) return type == Type::s4 || type == Type::u4;
  return (shape == Shape{16, 16, 8} && type == Type::tf32) ||
         (shape == Shape{8, 8, 4} && type == Type::f64) ||
         (shape == Shape{8, 8, 128} && type == Type::b1);
}

bool has_sums(Shape shape, Type type) {
  const auto has = [&](Type factor) { return has_factors(shape, factor); };
  if (type == Type::s32) return has(Type::s8) || has(Type::s4) || has(Type::b1);
  if (type == Type::f32) return has(Type::f16) || has(Type::tf32);
  return (type == Type::f16 || type == Type::f64) && has(type);
}

/// m8n32 is m32n8 with A and B exchanged, so the lines of its sums are columns.
Layout layout_of(Decoder& decoder, Role role, Shape shape, Type type) {
  if (!(role == Role::sums ? has_sums(shape, type) : has_factors(shape, type)))
    decoder.malformed("its shape and type do not go together");
  if (role == Role::a) return Layout::of_factor(type, shape.m, shape.k, true);
  if (role == Role::b) return Layout::of_factor(type, shape.n, shape.k, shape.n == 32);
  return Layout::of_sums(type, std::max(shape.m, shape.n), std::min(shape.m, shape.n));
}

/// A factor of f16 always has the eight that it needed on Volta.
size_t registers_of(Role role, const Layout& layout) {
  return role != Role::sums && layout.type == Type::f16 ? 8 : layout.registers();
}

struct FragmentTransfer {
  Fragment fragment;
  Space space;
  Address address;
  Slot stride;
  bool has_whole_lines;  // in memory

  /// Calls `action` with the address of each piece of a lane's register, and its bytes there.
  template <class Action>
  void each_piece(Warp& warp, const Fragment::Register& at, int lane, Action action) const {
    const Layout& layout = fragment.layout;
    const int64_t line = at.line + lane / 4;
    const int64_t first = at.first + lane % 4 * layout.run;
    const int64_t step = static_cast<int32_t>(warp.lanes(stride)[lane]);
    const int pieces = has_whole_lines ? 1 : layout.per_register();
    const size_t bytes = layout.register_bits() / 8 / pieces;
    auto* value = reinterpret_cast<std::byte*>(warp.lanes(at.slot)) + lane * pieces * bytes;
    for (int i = 0; i < pieces; ++i) {
      const int64_t element = has_whole_lines ? line * step + first : (first + i) * step + line;
      action(address.in(warp, lane) + element * bits_of(layout.type) / 8,
             std::span(value + i * bytes, bytes));
    }
  }

  void load(Warp& warp) const {
    for (const Fragment::Register& at : fragment.registers) {
      Mask undefined = 0;
      Taint last = 0;
      for (int lane = 0; lane < kLanes; ++lane) {
        bool is_defined = false;
        each_piece(warp, at, lane, [&](uint64_t from, std::span<std::byte> to) {
          const Taint taint = warp.load(space, lane, from, to);
          if (taint != 0) last = taint;
          is_defined |= taint == 0;
        });
        if (!is_defined) undefined |= Mask{1} << lane;
      }
      warp.define(at.slot, undefined, last);
    }
  }

  void store(Warp& warp) const {
    fragment.require_landed(warp);
    for (const Fragment::Register& at : fragment.registers) {
      for (int lane = 0; lane < kLanes; ++lane) {
        each_piece(warp, at, lane, [&](uint64_t to, std::span<const std::byte> from) {
          warp.store(space, lane, to, from, warp.taint_of(at.slot, lane));
        });
      }
    }
  }
};

bool transfer(Decoder& decoder, bool is_store, Shape shape) {
  const int letter = is_store ? decoder.take_one_of({"d"}) : decoder.take_one_of({"a", "b", "c"});
  const int order = decoder.take_one_of({"row", "col"});
  if (letter < 0 || order < 0) decoder.malformed("it must name a matrix and a layout");
  const Role role = is_store ? Role::sums : static_cast<Role>(letter);
  const Space space = decoder.take_space();
  const Layout layout = layout_of(decoder, role, shape, decoder.take_type());
  const bool lines_are_rows = role == Role::a || (role == Role::sums && shape.n != 32);
  const bool has_whole_lines = lines_are_rows == (order == 0);
  if (!has_whole_lines && bits_of(layout.type) < 8) decoder.malformed("it has the wrong layout");

  const bool has_stride = decoder.operand_count() > 2;
  require_operands(decoder, has_stride ? 3 : 2);
  const Slot given = has_stride
                         ? decoder.source(decoder.operand(2))
                         : decoder.constant(has_whole_lines ? layout.length : layout.lines, false);
  // A load may overwrite the registers that say where it reads.
  const Address address = decoder.address(is_store ? 0 : 1);
  FragmentTransfer step{is_store
                            ? Fragment::source(decoder, 1, layout)
                            : Fragment::destination(decoder, 0, layout, registers_of(role, layout)),
                        space,
                        {decoder.scratch(true), address.offset},
                        decoder.scratch(false),
                        has_whole_lines};
  decoder.emit([step = std::move(step), base = address.base, given, is_store](Warp& warp) {
    require_whole_warp(warp);
    warp.require_defined(given, "is a stride");
    warp.write(step.stride, warp.lanes(given));
    warp.write(step.address.base, warp.lanes<uint64_t>(base));
    order_lanes(warp);
    is_store ? step.store(warp) : step.load(warp);
    order_lanes(warp);
  });
  return true;
}

bool multiply(Decoder& decoder, Shape shape) {
  // The layouts are in the fragments already.
  decoder.take_one_of({"row", "col"});
  decoder.take_one_of({"row", "col"});
  const Type d = decoder.take_type();
  Type c = decoder.take_type();
  Type factor = Type::f16;
  if (decoder.next_type()) {
    factor = c;
    if (decoder.take_type() != factor) decoder.malformed("its factors differ in type");
    c = decoder.take_type();
  }
  if (c != d && (factor != Type::f16 || c == Type::s32 || d == Type::s32))
    decoder.malformed("its types do not go together");
  Arithmetic arithmetic{factor, factor, c == d ? d : Type::f32, shape.k};
  arithmetic.take_options(decoder);
  if (factor == Type::tf32) arithmetic.most_block = 4;
  require_operands(decoder, 4);
  const auto source = [&](size_t operand, Role role, Type type) {
    const Layout layout = layout_of(decoder, role, shape, type);
    return Fragment::source(decoder, operand, layout, registers_of(role, layout));
  };
  RegisterProduct step{arithmetic,
                       source(1, Role::a, factor),
                       source(2, Role::b, factor),
                       source(3, Role::sums, c),
                       Fragment::destination(decoder, 0, layout_of(decoder, Role::sums, shape, d)),
                       shape.m != shape.n};
  if (shape.m == 32) std::swap(step.rows, step.columns);
  decoder.emit(std::move(step));
  return true;
}

bool wmma(Decoder& decoder) {
  const int action = decoder.take_one_of({"load", "store", "mma"});
  if (action < 0) return false;
  decoder.take("sync");
  decoder.take("aligned");
  const Shape shape = Shape::take(decoder);
  decoder.converge();
  return action == 2 ? multiply(decoder, shape) : transfer(decoder, action == 1, shape);
}

const InstructionFamily kFamily = {{"wmma", wmma}};

}  // namespace
}  // namespace kcts::emu::ptx
