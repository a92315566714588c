// Bulk copies of a box of a tensor, and the editing of tensor maps.
#include <cstring>

#include "emulator/ptx/instructions/bulk.hpp"
#include "emulator/ptx/instructions/memory_operands.hpp"
#include "emulator/ptx/tensor_map.hpp"

namespace kcts::emu::ptx {
namespace {

using Element = TensorMap::Element;
using Corner = std::array<int64_t, TensorMap::kMostAxes>;

constexpr size_t kPieceBytes = 16;  // which a swizzle moves whole
constexpr size_t kMapBytes = 128;
constexpr size_t kMapAlignment = 64;
constexpr size_t kBoxAlignment = 128;
constexpr std::array kElementTypes = {Type::u8,   Type::u16, Type::u32, Type::s32, Type::u64,
                                      Type::s64,  Type::f16, Type::f32, Type::f32, Type::f64,
                                      Type::bf16, Type::f32, Type::f32};

/// One lane's copy, between a tensor and the rows of a box in shared memory.
class Box {
 public:
  Box(Warp& warp, int lane, uint64_t map_address, const std::vector<Slot>& corner)
      : warp_(warp), lane_(lane) {
    warp.require_aligned(Space::generic, lane, map_address, kMapAlignment);
    std::memcpy(
        &map_,
        warp.reach_range(Space::generic, lane, map_address, kMapBytes, AccessKind::read).bytes,
        sizeof map_);
    if (map_.last_axis + size_t{1} != corner.size() || size_t(map_.element) >= kElementTypes.size())
      warp.fail(Kind::error, "a tensor map does not fit the instruction that uses it", lane);
    if (map_.interleave != 0 || map_.swizzle > 3)
      warp.not_modelled("a tensor map with this interleave or swizzle");
    if (map_.steps[0] > 1) warp.not_modelled("a tensor map with a stride within its rows");
    width_ = bytes_of(type());
    row_bytes_ = map_.box[0] * width_;
    pitch_ = map_.swizzle == 0 ? row_bytes_ : std::max(row_bytes_, kPieceBytes << map_.swizzle);
    for (size_t axis = 0; axis < corner.size(); ++axis) {
      corner_[axis] = static_cast<int32_t>(warp.lanes(corner[axis])[lane]);
      if (axis > 0) rows_ = std::min<size_t>(rows_ * count_along(axis), SharedMemory::kWindowBytes);
    }
    if (bytes() == 0 || row_bytes_ % kPieceBytes != 0 || span() > SharedMemory::kWindowBytes)
      warp.fail(Kind::error, "a tensor map has a box that cannot be copied", lane);
    if (corner_[0] * width_ % kPieceBytes != 0)
      warp.fail(Kind::misaligned, "a box must start at a multiple of 16 bytes in its row", lane);
    payload_.resize(bytes());
  }

  [[nodiscard]] Type type() const { return kElementTypes[size_t(map_.element)]; }
  [[nodiscard]] size_t bytes() const { return rows_ * row_bytes_; }
  [[nodiscard]] size_t span() const { return rows_ * pitch_; }

  void read_tensor() {
    for (size_t i = 0; map_.fills_with_nan != 0 && i < bytes(); ++i)
      payload_.bytes[i] = i % 2 == 0 ? std::byte{0xF7} : std::byte{0x7F};
    for_each_run(map_.sizes[0], [&](uint64_t address, size_t offset, size_t size) {
      payload_.read(warp_, lane_, Space::global, address, offset, size);
      if (map_.element == Element::tf32 || map_.element == Element::tf32_ftz)
        round_to_tf32(offset, size);
    });
  }
  void write_tensor(std::optional<Atomic::Op> op) const {
    if (std::ranges::min(corner_) < 0)
      warp_.fail(Kind::out_of_bounds, "a box that is stored starts before its tensor", lane_);
    const auto update = op ? std::optional(reduction(*op)) : std::nullopt;
    // The GPU stores whole pieces, even where a row ends within one.
    const size_t piece = kPieceBytes / width_;
    const size_t length = (map_.sizes[0] + piece - 1) / piece * piece;
    for_each_run(length, [&](uint64_t address, size_t offset, size_t size) {
      payload_.write(warp_, lane_, Space::global, address, offset, size, update);
    });
  }
  void read_shared(uint64_t first) {
    for_each_piece(Space::shared, first, [&](uint64_t address, size_t offset) {
      payload_.read(warp_, lane_, Space::shared, address, offset, kPieceBytes);
    });
  }
  void write_shared(Space space, uint64_t first) const {
    for_each_piece(space, first, [&](uint64_t address, size_t offset) {
      payload_.write(warp_, lane_, space, address, offset, kPieceBytes, std::nullopt);
    });
  }

 private:
  [[nodiscard]] Update reduction(Atomic::Op op) const {
    using Op = Atomic::Op;
    const auto is = [&](auto... elements) { return ((map_.element == elements) || ...); };
    const bool is_word = is(Element::u32, Element::s32, Element::u64);
    const bool is_number = is_word || is(Element::f16, Element::bf16);
    const bool is_known = op == Op::add ? is_number || is(Element::f32, Element::f32_ftz)
                          : op == Op::min || op == Op::max ? is_number || is(Element::s64)
                          : op == Op::inc || op == Op::dec ? is(Element::u32)
                                                           : is_word;
    if (!is_known) warp_.not_modelled("this reduction of a tensor of this type");
    return {op, type(), is(Element::f32_ftz)};
  }

  [[nodiscard]] size_t step_along(size_t axis) const {
    return std::max<size_t>(map_.steps[axis], 1);
  }
  [[nodiscard]] size_t count_along(size_t axis) const {
    return (map_.box[axis] + step_along(axis) - 1) / step_along(axis);
  }

  /// Visits the part of each row that is within the tensor, whose rows have this length.
  template <class Visit>
  void for_each_run(size_t length, Visit visit) const {
    const int64_t first = std::max<int64_t>(corner_[0], 0);
    const int64_t end = std::min<int64_t>(corner_[0] + map_.box[0], length);
    for (size_t row = 0; row < rows_ && first < end; ++row) {
      uint64_t address = map_.address + first * width_;
      bool is_inside = true;
      for (size_t axis = 1, rest = row; axis <= map_.last_axis; rest /= count_along(axis++)) {
        const uint64_t index = corner_[axis] + rest % count_along(axis) * step_along(axis);
        is_inside &= index < map_.sizes[axis];
        address += index * map_.strides[axis - 1];
      }
      if (is_inside)
        visit(address, row * row_bytes_ + (first - corner_[0]) * width_, (end - first) * width_);
    }
  }

  template <class Visit>
  void for_each_piece(Space space, uint64_t first, Visit visit) const {
    warp_.require_aligned(space, lane_, first, kBoxAlignment);
    const uint64_t mask = (1 << map_.swizzle) - 1;
    for (size_t offset = 0; offset < bytes(); offset += kPieceBytes) {
      const uint64_t plain = first + offset / row_bytes_ * pitch_ + offset % row_bytes_;
      visit(plain ^ (plain >> 7 & mask) << 4, offset);
    }
  }

  void round_to_tf32(size_t offset, size_t size) {
    for (size_t at = offset; at < offset + size; at += sizeof(uint32_t)) {
      uint32_t bits = 0;
      std::memcpy(&bits, &payload_.bytes[at], sizeof bits);
      bits = (bits & 0x7FFFFFFF) > 0x7F800000 ? 0x7FFFE000
                                              : (bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU;
      std::memcpy(&payload_.bytes[at], &bits, sizeof bits);
    }
  }

  Warp& warp_;
  int lane_;
  TensorMap map_{};
  Corner corner_{};
  size_t width_ = 0;
  size_t row_bytes_ = 0;
  size_t pitch_ = 0;
  size_t rows_ = 1;
  Payload payload_;
};

bool define_tensor_copy(Decoder& d) {
  if (!d.take("async") || !d.take("bulk") || !d.take("tensor")) return false;
  d.require_target(90);
  const size_t axes = d.take_one_of({"1d", "2d", "3d", "4d", "5d"}) + 1;
  d.take("tile");
  d.take("cta_group::1");
  take_cache_hints(d);
  const Space to_space = d.take_space();
  if (d.take("prefetch")) return d.take("L2");
  d.take_space();
  const auto op = d.take("reduce") ? Update::take_op(d) : std::nullopt;
  const bool is_store = d.take("bulk_group");
  const auto delivery = is_store ? std::nullopt : std::optional(Delivery::take(d, to_space, 2));
  if (!d.has_taken_all()) d.not_modelled();

  const Address map = d.address(is_store ? 0 : 1, Space::generic);
  const std::vector<Operand>& parts = d.operand(is_store ? 0 : 1).parts;
  std::vector<Slot> corner;
  if (parts.size() == 2)
    for_each_scalar(parts[1], [&](const Operand& index) { corner.push_back(d.source(index)); });
  if (axes == 0 || corner.size() != axes) d.malformed("it needs a coordinate for each dimension");
  d.emit([=, shared = d.address(is_store ? 1 : 0, Space::shared)](Warp& warp) {
    for (const Slot index : corner) warp.require_defined(index, "is an address");
    for_each_lane(warp.active, [&](int lane) {
      Box box(warp, lane, map.in(warp, lane), corner);
      if (delivery) {
        box.read_tensor();
        return (*delivery)(warp, lane, shared.in(warp, lane), box.bytes(), box.span(),
                           [&](uint64_t at) { box.write_shared(to_space, at); });
      }
      box.read_shared(shared.in(warp, lane));
      box.write_tensor(op);
      begin_reading(warp, lane, shared.in(warp, lane), box.span());
    });
  });
  return true;
}

bool define_replace(Decoder& d) {
  struct Field {
    size_t offset;
    size_t bytes;
    size_t count;
  };
  constexpr std::array<Field, 10> kFields = {{{offsetof(TensorMap, address), 8, 1},
                                              {offsetof(TensorMap, last_axis), 1, 1},
                                              {offsetof(TensorMap, box), 2, 5},
                                              {offsetof(TensorMap, sizes), 8, 5},
                                              {offsetof(TensorMap, strides), 8, 4},
                                              {offsetof(TensorMap, steps), 1, 5},
                                              {offsetof(TensorMap, element), 1, 1},
                                              {offsetof(TensorMap, interleave), 1, 1},
                                              {offsetof(TensorMap, swizzle), 1, 1},
                                              {offsetof(TensorMap, fills_with_nan), 1, 1}}};
  const int index = d.take_one_of({"global_address", "rank", "box_dim", "global_dim",
                                   "global_stride", "element_stride", "elemtype",
                                   "interleave_layout", "swizzle_mode", "fill_mode"});
  if (index < 0 || !d.take("tile") || !d.take("b1024")) return false;
  const Field field = kFields[index];
  const auto axis = static_cast<size_t>(field.count > 1 ? d.immediate(1) : 0);
  if (axis >= field.count) d.not_modelled("a tensor map has no such dimension");
  const Space space = d.take_space();
  d.take_type();
  d.emit([=, map = d.address(0),
          values = d.source<uint64_t>(d.operand(field.count > 1 ? 2 : 1))](Warp& warp) {
    warp.require_defined(values, "goes into a tensor map");
    for_each_lane(warp.active, [&](int lane) {
      warp.store(
          space, lane, map.in(warp, lane) + field.offset + axis * field.bytes,
          std::as_bytes(std::span(&warp.lanes<uint64_t>(values)[lane], 1)).first(field.bytes), 0);
    });
  });
  return true;
}

bool define_tensormap(Decoder& d) {
  d.require_target(90);
  if (d.take("replace")) return define_replace(d);
  d.take_space();
  d.take_space();
  take_order(d);
  take_scope(d);
  d.converge();
  d.emit([to = d.address(0, Space::global), from = d.address(1, Space::shared)](Warp& warp) {
    const int lane = warp.first_lane();
    Payload map;
    map.resize(kMapBytes);
    warp.executor.wave_barrier(warp.number, warp.active);
    map.read(warp, lane, Space::shared, from.in(warp, lane), 0, kMapBytes);
    map.write(warp, lane, Space::global, to.in(warp, lane), 0, kMapBytes, std::nullopt);
    warp.executor.wave_barrier(warp.number, warp.active);
  });
  return d.take("cp_fenceproxy") && d.take("tensormap::generic") && d.take("sync") &&
         d.take("aligned");
}

const InstructionFamily kFamily = {{"cp", define_tensor_copy}, {"tensormap", define_tensormap}};

}  // namespace
}  // namespace kcts::emu::ptx
