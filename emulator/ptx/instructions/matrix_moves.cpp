// ldmatrix, stmatrix and movmatrix. A register holds 8 by 8 elements of 16 bits, row after row.
#include <cstring>

#include "emulator/ptx/instructions/fragments.hpp"
#include "emulator/ptx/instructions/warp_places.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr size_t kRowBytes = 16;

struct Square {
  uint16_t elements[8][8];
  Taint taints[8][8] = {};
  bool is_tainted = false;

  static Square of(Warp& warp, Slot slot) {
    warp.require_landed(slot);
    Square square;
    std::memcpy(square.elements, warp.lanes(slot), kSlotBytes);
    square.is_tainted = warp.shadows[slot].undefined != 0;
    for (int i = 0; square.is_tainted && i < 64; ++i)
      square.taints[i / 8][i % 8] = warp.taint_of(slot, i / 2);
    return square;
  }

  void transpose() {
    for (int row = 1; row < 8; ++row) {
      for (int column = 0; column < row; ++column) {
        std::swap(elements[row][column], elements[column][row]);
        if (is_tainted) std::swap(taints[row][column], taints[column][row]);
      }
    }
  }

  void write(Warp& warp, Slot slot) const {
    std::memcpy(warp.lanes(slot), elements, kSlotBytes);
    Mask undefined = 0;
    Taint taint = 0;
    for (int lane = 0; is_tainted && lane < kLanes; ++lane) {
      const Taint* pair = &taints[lane / 4][lane % 4 * 2];
      if (pair[0] == 0 || pair[1] == 0) continue;
      undefined |= Mask{1} << lane;
      taint = pair[0];
    }
    warp.define(slot, undefined, taint);
  }
};

/// Lane 8 i + r gives the address of row r of square i.
struct SquareTransfer {
  std::vector<Slot> slots;
  Space space;
  Address address;
  bool transposes;

  void load(Warp& warp) const {
    std::array<Square, 4> squares;
    WarpPlaces rows;
    const bool are_found =
        rows.find(warp, space, address, kWholeWarp >> (kLanes - 8 * slots.size()), kRowBytes,
                  AccessKind::read);
    if (are_found) warp.executor.read(rows.accesses);
    for (int lane = 0; lane < 8 * std::ssize(slots); ++lane) {
      Square& square = squares[lane / 8];
      const Reached row = are_found ? rows.of(lane) : reach(warp, lane, AccessKind::read);
      std::memcpy(square.elements[lane % 8], row.bytes, kRowBytes);
      constexpr std::array<Taint, kRowBytes> kNone = {};
      if (row.taints == nullptr || std::memcmp(row.taints, kNone.data(), kRowBytes) == 0) continue;
      square.is_tainted = true;
      for (size_t i = 0; i < 8; ++i)
        square.taints[lane % 8][i] = warp.taint_at(row, 2 * i, 2, lane);
    }
    for (size_t i = 0; i < slots.size(); ++i) {
      if (transposes) squares[i].transpose();
      squares[i].write(warp, slots[i]);
    }
  }

  void store(Warp& warp) const {
    for (int i = 0; i < std::ssize(slots); ++i) {
      Square square = Square::of(warp, slots[i]);
      if (transposes) square.transpose();
      for (int row = 0; row < 8; ++row) {
        const Reached to = reach(warp, 8 * i + row, AccessKind::write);
        const size_t piece = square.is_tainted ? 2 : kRowBytes;
        for (size_t byte = 0; byte < kRowBytes; byte += piece) {
          warp.put(to, byte, &square.elements[row][byte / 2], piece, square.taints[row][byte / 2],
                   8 * i + row);
        }
        warp.stored();
      }
    }
  }

  Reached reach(Warp& warp, int lane, AccessKind kind) const {
    return warp.reach(space, lane, address.in(warp, lane), kRowBytes, kind);
  }
};

void take_common_modifiers(Decoder& decoder) {
  decoder.take("sync");
  decoder.take("aligned");
  if (!decoder.take("m8n8") || !decoder.take("b16")) decoder.not_modelled();
  require_operands(decoder, 2);
  decoder.converge();
}

bool transfer(Decoder& decoder) {
  const bool is_store = decoder.opcode() == "stmatrix";
  if (is_store) decoder.require_target(90);
  take_common_modifiers(decoder);
  const int doublings = decoder.take_one_of({"x1", "x2", "x4"});
  if (doublings < 0) decoder.malformed("it needs .x1, .x2 or .x4");
  SquareTransfer step{
      {}, decoder.take_space(), decoder.address(is_store ? 0 : 1), decoder.take("trans")};
  for (const Operand& part : decoder.elements(is_store ? 1 : 0, size_t{1} << doublings))
    step.slots.push_back(is_store ? decoder.source(part) : decoder.destination(part));
  decoder.emit([step = std::move(step), is_store](Warp& warp) {
    require_whole_warp(warp);
    order_lanes(warp);
    is_store ? step.store(warp) : step.load(warp);
    order_lanes(warp);
  });
  return true;
}

bool movmatrix(Decoder& decoder) {
  take_common_modifiers(decoder);
  if (!decoder.take("trans")) decoder.malformed("it needs .trans");
  const Slot from = decoder.source(decoder.operand(1));
  decoder.emit([from, to = decoder.destination(decoder.operand(0))](Warp& warp) {
    require_whole_warp(warp);
    Square square = Square::of(warp, from);
    square.transpose();
    square.write(warp, to);
  });
  return true;
}

const InstructionFamily kFamily = {
    {"ldmatrix", transfer}, {"stmatrix", transfer}, {"movmatrix", movmatrix}};

}  // namespace
}  // namespace kcts::emu::ptx
