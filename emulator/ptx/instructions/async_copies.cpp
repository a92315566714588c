// cp.async, which copies up to 16 bytes from global to shared memory.
#include "emulator/ptx/instructions/memory_barriers.hpp"
#include "emulator/ptx/instructions/memory_operands.hpp"

namespace kcts::emu::ptx {
namespace {

void emit_copy(Decoder& d) {
  if (d.take_space() != Space::shared || d.take_space() != Space::global) d.not_modelled();
  const bool has_limit = d.operand_count() == (take_cache_hints(d) ? 5 : 4);
  const auto bytes = static_cast<uint32_t>(d.immediate(2));
  if (bytes != 4 && bytes != 8 && bytes != 16) d.malformed("it copies 4, 8 or 16 bytes");
  const bool is_flag = has_limit && d.is_predicate(d.operand(3));
  const Slot limits = has_limit ? d.source(d.operand(3)) : d.constant(bytes, false);
  // A source that is not read may be anything.
  const Operand& source = d.operand(1);
  if (source.form != Operand::Form::address) d.malformed("its source must be an address");
  const Address from{d.source<uint64_t>(source.parts[0]), source.value};
  d.emit([=, to = d.address(0, Space::shared)](Warp& warp) {
    warp.require_defined(limits, "is the size of a copy");
    for_each_lane(warp.active, [&](int lane) {
      const uint32_t limit = warp.lanes(limits)[lane];
      const uint32_t read = !is_flag ? limit : (limit & 1) != 0 ? 0 : bytes;
      if (read > bytes) warp.fail(Kind::error, "cp.async is to read more than it copies", lane);
      std::array<std::byte, 16> data{};
      if (read > 0) {
        if (warp.taint_of(from.base, lane) != 0) warp.require_defined(from.base, "is an address");
        warp.require_aligned(Space::global, lane, from.in(warp, lane), bytes);
        std::copy_n(
            warp.reach_range(Space::global, lane, from.in(warp, lane), read, AccessKind::read)
                .bytes,
            read, data.begin());
      }
      const uint64_t at = to.in(warp, lane);
      warp.require_aligned(Space::shared, lane, at, bytes);
      warp.put(warp.reach_range(Space::shared, lane, at, bytes, AccessKind::write, {}, true), 0,
               data.data(), bytes, 0, lane);
      warp.stored();
      warp.async.copies(lane).add({&warp.block.shared,
                                   warp.shared_place(Space::shared, lane, at).second, bytes, true,
                                   warp.pc});
    });
  });
}

void emit_commit(Decoder& d) {
  d.emit([](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) { warp.async.copies(lane).commit(); });
  });
}

void emit_wait(Decoder& d, size_t most_pending) {
  d.emit([=](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      complete(warp, lane, warp.async.copies(lane).take_older(most_pending));
      for (auto& entry : warp.block.memory_barriers)
        entry.second.complete_copies_of(warp.thread(lane));
    });
  });
}

void emit_arrival(Decoder& d) {
  const Space space = d.take_space();
  d.take("b64");
  d.emit([space, address = d.address(0), is_expected = d.take("noinc")](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      MemoryBarrier& barrier = memory_barrier_at(warp, space, lane, address.in(warp, lane));
      if (barrier.pending() == 0) barrier.complete_signals();
      if (!is_expected) barrier.expect_arrival();
      barrier.await({warp.async.copies(lane).take_all(),
                     warp.executor.release(warp.number, Mask{1} << lane), 0, 1, warp.thread(lane)});
    });
  });
}

bool define_copy(Decoder& d) {
  if (!d.take("async") || d.has("bulk")) return false;
  if (d.take("commit_group")) {
    emit_commit(d);
  } else if (d.take("wait_group")) {
    emit_wait(d, d.immediate(0));
  } else if (d.take("wait_all")) {
    emit_commit(d);
    emit_wait(d, 0);
  } else if (d.take("mbarrier") && d.take("arrive")) {
    emit_arrival(d);
  } else {
    emit_copy(d);
  }
  return true;
}

const InstructionFamily kFamily = {{"cp", define_copy}};

}  // namespace
}  // namespace kcts::emu::ptx
