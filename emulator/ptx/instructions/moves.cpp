// Copies, selects, logic on predicates, and conversions between address spaces.
#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/lanewise.hpp"
#include "emulator/ptx/program.hpp"

namespace kcts::emu::ptx {
namespace {

void copy(Decoder& d, Slot to, Slot from, bool is_wide) {
  is_wide ? compute_into(
                d, Flow::moved, to, [](uint64_t a) { return a; }, from)
          : compute_into(d, Flow::moved, to, [](uint32_t a) { return a; }, from);
}

void pack(Decoder& d, int bits) {
  const std::span parts = d.elements(1);
  const int width = bits / static_cast<int>(parts.size());
  const auto join = [&](Slot to, Slot low, Slot high, int half) {
    if (half == 32) {
      compute_into(
          d, Flow::merged, to, [](uint32_t a, uint32_t b) { return a | uint64_t{b} << 32; }, low,
          high);
    } else {
      compute_into(
          d, Flow::merged, to,
          [half](uint32_t a, uint32_t b) { return (a & ~(~0U << half)) | b << half; }, low, high);
    }
    return to;
  };
  std::vector<Slot> slots;
  for (const Operand& part : parts) slots.push_back(d.source(part));
  if (slots.size() == 4) {
    slots = {join(d.scratch(false), slots[0], slots[1], width),
             join(d.scratch(false), slots[2], slots[3], width)};
  }
  join(d.destination(d.operand(0), bits == 64, false), slots[0], slots[1], bits / 2);
}

void unpack(Decoder& d, int bits) {
  const std::span parts = d.elements(0);
  const int width = bits / static_cast<int>(parts.size());
  const Slot whole = d.scratch(true);
  copy(d, whole, d.source(d.operand(1), true), true);
  for (int i = 0; i < std::ssize(parts); ++i) {
    if (parts[i].form == Operand::Form::sink) continue;
    compute_into(
        d, Flow::moved, d.destination(parts[i]),
        [shift = i * width](uint64_t a) { return static_cast<uint32_t>(a >> shift); }, whole);
  }
}

void move_128(Decoder& d) {
  const auto halves = [&](size_t index) {
    if (d.operand(index).form != Operand::Form::vector) return d.halves(d.operand(index));
    if (d.elements(index).size() != 2) d.not_modelled();
    const auto slot = [&](const Operand& part) {
      return index == 0 ? d.destination<uint64_t>(part) : d.source<uint64_t>(part);
    };
    return std::array{slot(d.elements(index)[0]), slot(d.elements(index)[1])};
  };
  const std::array from = halves(1);
  const std::array to = halves(0);
  for (size_t i = 0; i < 2; ++i) copy(d, to[i], from[i], true);
}

bool define_mov(Decoder& d) {
  const Type type = d.take_type();
  const int bits = bits_of(type);
  if (d.operand_count() != 2) d.malformed("it takes two operands");
  if (type == Type::pred) return compute(d, [](bool a) { return a; }, Flow::moved);
  if (bits == 128) return move_128(d), true;
  const size_t parts = std::max(d.elements(0).size(), d.elements(1).size());
  if (parts == 1) {
    const Slot from = d.source(d.elements(1)[0], bits == 64);
    copy(d, d.destination(d.elements(0)[0], bits == 64, false), from, bits == 64);
  } else if ((parts != 2 && parts != 4) || bits < 8 * static_cast<int>(parts)) {
    d.malformed("a vector has the wrong length");
  } else {
    d.elements(0).size() == 1 ? pack(d, bits) : unpack(d, bits);
  }
  return true;
}

/// Only what is chosen need be defined.
template <class T>
void emit_select(Decoder& d) {
  const std::array sources = {d.source<T>(d.operand(1)), d.source<T>(d.operand(2)),
                              d.source(d.operand(3))};
  d.emit([sources, result = d.destination<T>(d.operand(0))](Warp& warp) {
    const auto [a, b, choice] = sources;
    const Shadow* shadows = warp.shadows;
    Mask undefined = (shadows[a].undefined | shadows[b].undefined | shadows[choice].undefined);
    Taint taint = 0;
    if ((undefined & warp.active) != 0) {
      const Mask first = warp.where(choice);
      const std::array lanes = {shadows[a].undefined & first,
                                shadows[b].undefined & warp.active & ~first,
                                shadows[choice].undefined & warp.active};
      undefined = lanes[0] | lanes[1] | lanes[2];
      for (size_t i = 0; i < 3; ++i) {
        const Taint derived = i == 2 ? kDerived : 0;
        if (lanes[i] != 0) taint = std::max<Taint>(taint, shadows[sources[i]].taint | derived);
      }
    }
    const uint16_t ticket = std::max(shadows[a].ticket, shadows[b].ticket);
    std::array<T, kLanes> values;  // NOLINT(*-member-init): filled below
    const T* __restrict first = warp.lanes<T>(a);
    const T* __restrict second = warp.lanes<T>(b);
    const uint32_t* __restrict choices = warp.lanes(choice);
    for (int lane = 0; lane < kLanes; ++lane)
      values[lane] = second[lane] ^ ((first[lane] ^ second[lane]) & -T(choices[lane] & 1));
    warp.write(result, values.data());
    warp.define(result, undefined & warp.active, taint);
    warp.shadows[result].ticket = ticket;
  });
}

bool define_selp(Decoder& d) {
  bits_of(d.take_type()) == 64 ? emit_select<uint64_t>(d) : emit_select<uint32_t>(d);
  return true;
}

/// `and` and `or`. An operand that has the deciding value makes the other no matter.
bool define_junction(Decoder& d) {
  if (!d.take("pred")) return false;
  const Slot a = d.source(d.operand(1));
  const Slot b = d.source(d.operand(2));
  d.emit([a, b, result = d.destination(d.operand(0)), is_or = d.opcode() == "or"](Warp& warp) {
    const Shadow first = warp.shadows[a];
    const Shadow second = warp.shadows[b];
    Mask undefined = (first.undefined | second.undefined) & warp.active;
    if (undefined != 0) {
      const Mask flip = is_or ? 0 : kWholeWarp;
      undefined &= ~((warp.where(a) ^ flip) & ~first.undefined);
      undefined &= ~((warp.where(b) ^ flip) & ~second.undefined);
    }
    std::array<uint32_t, kLanes> values;  // NOLINT(*-member-init): filled below
    const uint32_t* __restrict x = warp.lanes(a);
    const uint32_t* __restrict y = warp.lanes(b);
    const uint32_t either = is_or ? 1 : 0;
    for (int lane = 0; lane < kLanes; ++lane)
      values[lane] = (x[lane] & y[lane] & 1) | ((x[lane] | y[lane]) & either);
    warp.write(result, values.data());
    warp.define(result, undefined, (first.undefined & undefined) != 0 ? first.taint : second.taint);
  });
  return true;
}

/// Between an argument's generic address and its offset. A long address is generic already.
bool define_argument_conversion(Decoder& d, bool is_to_space) {
  const Slot start = d.scratch(true);
  d.emit([start](Warp& warp) {
    warp.fill(start, uint64_t{reinterpret_cast<uintptr_t>(warp.executor.arguments.start())});
  });
  const auto converted = [is_to_space](uint64_t address, uint64_t first) {
    if (is_to_space) return address - first < kMostArgumentBytes ? address - first : address;
    return address < kMostArgumentBytes ? address + first : address;
  };
  const Slot address = d.source<uint64_t>(d.operand(1));
  compute_into(d, Flow::moved, d.destination<uint64_t>(d.operand(0)), converted, address, start);
  return true;
}

bool define_cvta(Decoder& d) {
  const bool is_to_space = d.take("to");
  const Space space = d.take_space();
  const uint64_t window = window_of(space);
  if (d.take_type() != Type::u64) d.not_modelled();
  const bool is_local = d.space_of(d.operand(1)) == Space::local;
  if (space == Space::param && !is_local) return define_argument_conversion(d, is_to_space);
  const uint64_t added = is_to_space ? -window : is_local ? kLocalWindow : window;
  return compute(d, [added](uint64_t a) { return a + added; }, Flow::moved);
}

Space space_at(const Warp& warp, uint64_t address) {
  if (is_in_window(address, kLocalWindow)) return Space::local;
  if (is_in_window(address, kSharedWindow)) {
    const int owner = static_cast<int>(uint32_t(address) >> kSharedOffsetBits);
    return owner == 0 || owner == warp.block.rank + 1 ? Space::shared : Space::cluster;
  }
  const Region* region = Region::at(host_address(address));
  if (region == &warp.executor.arguments) return Space::param;
  return warp.program.module.is_constant(region) ? Space::constant : Space::global;
}

bool define_isspacep(Decoder& d) {
  const Space space = d.take_space();
  const Space part = space == Space::cluster  ? Space::shared
                     : space == Space::global ? Space::param
                                              : space;
  const Slot address = d.source<uint64_t>(d.operand(1));
  d.emit([=, result = d.destination(d.operand(0))](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      const Space found = space_at(warp, warp.lanes<uint64_t>(address)[lane]);
      warp.lanes(result)[lane] = found == space || found == part ? 1 : 0;
    });
    warp.flow(Flow::computed, result, {&address, 1});
  });
  return true;
}

bool define_mapa(Decoder& d) {
  d.require_target(90);
  d.take_space();
  if (d.take_type() == Type::u64)
    return compute_each(d, [](uint64_t a, uint32_t rank) { return in_block(a, rank); });
  return compute_each(d, [](uint32_t a, uint32_t rank) { return uint32_t(in_block(a, rank)); });
}

bool define_getctarank(Decoder& d) {
  d.require_target(90);
  d.take_space();
  d.take_type();
  const Slot address = d.source(d.operand(1));
  d.emit([=, result = d.destination(d.operand(0))](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      const uint32_t owner = warp.lanes(address)[lane] >> kSharedOffsetBits;
      warp.lanes(result)[lane] = owner == 0 ? warp.block.rank : owner - 1;
    });
    warp.flow(Flow::computed, result, {&address, 1});
  });
  return true;
}

const InstructionFamily kFamily = {
    {"mov", define_mov},
    {"selp", define_selp},
    {"and", define_junction},
    {"or", define_junction},
    {"xor",
     [](Decoder& d) {
       return d.take("pred") && compute(d, [](uint32_t a, uint32_t b) { return (a ^ b) & 1; });
     }},
    {"not",
     [](Decoder& d) { return d.take("pred") && compute(d, [](uint32_t a) { return ~a & 1; }); }},
    {"cvta", define_cvta},
    {"isspacep", define_isspacep},
    {"mapa", define_mapa},
    {"getctarank", define_getctarank},
};

}  // namespace
}  // namespace kcts::emu::ptx
