// cp.async.bulk and cp.reduce.async.bulk without a tensor map, and st.async and red.async.
#include "emulator/ptx/instructions/bulk.hpp"

#include <cstring>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/instructions/memory_barriers.hpp"
#include "emulator/ptx/instructions/memory_operands.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr size_t kBulkUnit = 16;

bool define_group(Decoder& d) {
  if (d.take("commit_group")) {
    d.emit([](Warp& warp) {
      for_each_lane(warp.active, [&](int lane) { warp.async.bulk_copies(lane).commit(); });
    });
    return true;
  }
  if (!d.take("wait_group")) return false;
  d.take("read");
  d.emit([most_pending = d.immediate(0)](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      complete(warp, lane, warp.async.bulk_copies(lane).take_older(most_pending));
    });
  });
  return true;
}

std::optional<Update> take_update(Decoder& d) {
  if (!d.take("reduce")) return std::nullopt;
  const std::optional<Atomic::Op> op = Update::take_op(d);
  if (!op) d.not_modelled();
  return Update::of(d, *op, d.take_type());
}

bool define_bulk(Decoder& d) {
  if (!d.take("async") || !d.take("bulk") || d.has("tensor")) return false;
  d.require_target(90);
  if (define_group(d)) return true;
  take_cache_hints(d);
  const Space to_space = d.take_space();
  if (d.take("prefetch")) return d.take("L2");
  const Space from_space = d.take_space();
  const std::optional<Update> update = take_update(d);
  const bool is_store = d.take("bulk_group");
  const std::optional delivery =
      is_store ? std::nullopt : std::optional(Delivery::take(d, to_space, 3));
  if (is_store && from_space != Space::shared) d.not_modelled();
  d.emit([=, to = d.address(0, to_space), from = d.address(1, from_space),
          sizes = d.source(d.operand(2))](Warp& warp) {
    warp.require_defined(sizes, "is the size of a copy");
    for_each_lane(warp.active, [&](int lane) {
      const uint32_t size = warp.lanes(sizes)[lane];
      if (size % kBulkUnit != 0)
        warp.fail(Kind::misaligned, "a bulk copy's size must be a multiple of 16 bytes", lane);
      if (size > SharedMemory::kWindowBytes)
        warp.fail(Kind::out_of_bounds, "a bulk copy is larger than shared memory", lane);
      warp.require_aligned(from_space, lane, from.in(warp, lane), kBulkUnit);
      warp.require_aligned(to_space, lane, to.in(warp, lane), kBulkUnit);
      if (size == 0) return;
      Payload payload;
      payload.resize(size);
      payload.read(warp, lane, from_space, from.in(warp, lane), 0, size);
      const auto write = [&](uint64_t at) {
        payload.write(warp, lane, to_space, at, 0, size, update);
      };
      if (delivery) return (*delivery)(warp, lane, to.in(warp, lane), size, size, write);
      write(to.in(warp, lane));
      begin_reading(warp, lane, from.in(warp, lane), size);
    });
  });
  return true;
}

bool define_async_store(Decoder& d) {
  if (!d.take("async")) return false;
  d.require_target(90);
  const Space space = d.take_space();
  take_order(d);
  take_scope(d);
  const std::optional<Atomic::Op> op = Update::take_op(d);
  const Elements values = Elements::take(d).read_from(d, 1);
  const auto update = op ? std::optional(Update::of(d, *op, values.type)) : std::nullopt;
  d.emit([=, delivery = Delivery::take(d, space, 2), to = d.address(0)](Warp& warp) {
    const size_t size = values.total_bytes();
    Payload payload;
    payload.resize(size);
    for_each_lane(warp.active, [&](int lane) {
      for (size_t i = 0; i < values.count; ++i) {
        const uint64_t value = values.get(warp, i, lane);
        std::memcpy(&payload.bytes[i * values.bytes], &value, values.bytes);
        std::fill_n(&payload.taints[i * values.bytes], values.bytes,
                    warp.taint_of(values.slots[i], lane));
      }
      warp.require_aligned(space, lane, to.in(warp, lane), size);
      delivery(warp, lane, to.in(warp, lane), size, size,
               [&](uint64_t at) { payload.write(warp, lane, space, at, 0, size, update); });
    });
  });
  return true;
}

const InstructionFamily kFamily = {
    {"cp", define_bulk},
    {"st", define_async_store},
    {"red", define_async_store},
};

}  // namespace

void Payload::read(Warp& warp, int lane, Space space, uint64_t address, size_t offset,
                   size_t size) {
  const Reached from = warp.reach_range(space, lane, address, size, AccessKind::read);
  std::copy_n(from.bytes, size, &bytes[offset]);
  for (size_t i = 0; from.taints != nullptr && i < size; ++i)
    taints[offset + i] = from.taints[i] == 0 ? 0 : warp.taint_at(from, i, 1, lane);
}

void Payload::write(Warp& warp, int lane, Space space, uint64_t address, size_t offset, size_t size,
                    const std::optional<Update>& update) const {
  if (update) {
    const size_t width = bytes_of(update->type);
    for (size_t i = 0; i < size; i += width) {
      const Reached to = warp.reach_range(space, lane, address + i, width, AccessKind::atomic,
                                          {Order::relaxed, Scope::device}, true);
      warp.executor.note_result(to.bytes, false);
      uint64_t value = 0;
      std::memcpy(&value, &bytes[offset + i], std::min(width, sizeof value));
      Taint taint = taints[offset + i];
      update->apply(warp, lane, to, 0, value, taint);
    }
    return;
  }
  const Reached to = warp.reach_range(space, lane, address, size, AccessKind::write, {}, true);
  warp.put(to, 0, &bytes[offset], size, 0, lane);
  for (size_t i = 0; i < size; ++i) {
    if (taints[offset + i] != 0) warp.put(to, i, &bytes[offset + i], 1, taints[offset + i], lane);
  }
  warp.stored();
}

Delivery Delivery::take(Decoder& d, Space space, size_t barrier_operand) {
  if (!d.take("mbarrier::complete_tx::bytes") || space == Space::global) d.not_modelled();
  const Address barrier = d.address(barrier_operand, space);
  if (!d.take("multicast::cluster")) return {space, barrier, std::nullopt};
  return {space, barrier, d.source(d.operand(barrier_operand + 1))};
}

void Delivery::operator()(Warp& warp, int lane, uint64_t to, size_t bytes, size_t span,
                          const std::function<void(uint64_t)>& write) const {
  const auto deliver = [&](uint64_t at, uint64_t barrier_at) {
    write(at);
    const auto [owner, offset] = warp.shared_place(space, lane, at);
    const Transfer transfer{&owner->shared, offset, static_cast<uint32_t>(span), true, warp.pc};
    MemoryBarrier& signalled = memory_barrier_at(warp, space, lane, barrier_at);
    owner->shared.begin(transfer);
    signalled.await(
        {{transfer}, warp.executor.release(warp.number, Mask{1} << lane), int64_t(bytes)});
  };
  if (!ranks) return deliver(to, barrier.in(warp, lane));
  for_each_lane(warp.lanes(*ranks)[lane] & 0xFFFF, [&](int rank) {
    deliver(in_block(to, rank), in_block(barrier.in(warp, lane), rank));
  });
}

void begin_reading(Warp& warp, int lane, uint64_t address, size_t span) {
  const uint32_t offset = warp.shared_place(Space::shared, lane, address).second;
  warp.async.bulk_copies(lane).add(
      {&warp.block.shared, offset, static_cast<uint32_t>(span), false, warp.pc});
}

}  // namespace kcts::emu::ptx
