// mbarrier. The state that an arrival returns has the phase, and above it the pending count.
#include "emulator/ptx/instructions/memory_barriers.hpp"

#include "emulator/ptx/instructions/memory_operands.hpp"
#include "emulator/ptx/lanewise.hpp"
#include "emulator/ptx/routine_builder.hpp"

namespace kcts::emu::ptx {
namespace {

constexpr size_t kBarrierBytes = 8;
constexpr uint32_t kMostCount = (1 << 20) - 1;

/// Calls `visit` with each barrier that active lanes name, and those lanes.
template <class Visit>
void for_each_barrier(Warp& warp, Space space, Address address, Visit visit) {
  for (Mask rest = warp.active; rest != 0;) {
    const int first = std::countr_zero(rest);
    const uint64_t at = address.in(warp, first);
    Mask same = 0;
    for_each_lane(rest, [&](int lane) { same |= Mask{address.in(warp, lane) == at} << lane; });
    visit(memory_barrier_at(warp, space, first, at), same);
    rest &= ~same;
  }
}

/// With no count, it ends the barrier's life.
void emit_init(Decoder& d, Space space, std::optional<Slot> counts) {
  d.emit([=, address = d.address(0)](Warp& warp) {
    for_each_lane(warp.active, [&](int lane) {
      const uint64_t at = address.in(warp, lane);
      const auto [owner, offset] = warp.shared_place(space, lane, at);
      warp.store(space, lane, at, std::array<std::byte, kBarrierBytes>(), 0);
      if (auto old = owner->memory_barriers.extract(offset)) old.mapped().complete_signals();
      if (!counts) return;
      const uint32_t count = warp.lanes(*counts)[lane];
      if (count == 0 || count > kMostCount)
        warp.fail(Kind::error, "an mbarrier's count must be from 1 to 2^20 - 1", lane);
      owner->memory_barriers.emplace(offset, count);
    });
  });
}

void emit_arrive(Decoder& d, Space space, bool drops, bool releases) {
  const bool expects = d.take("expect_tx");
  d.take("noComplete");
  const Slot amounts = d.operand_count() > 2 ? d.source(d.operand(2)) : d.constant(1, false);
  d.emit([=, address = d.address(1), states = d.destination<uint64_t>(d.operand(0))](Warp& warp) {
    for_each_barrier(warp, space, address, [&](MemoryBarrier& barrier, Mask lanes) {
      const Knowledge released = releases ? warp.executor.release(warp.number, lanes) : Knowledge();
      for_each_lane(lanes, [&](int lane) {
        const uint32_t amount = warp.lanes(amounts)[lane];
        const uint32_t count = expects ? 1 : amount;
        if (barrier.pending() == 0) barrier.complete_signals();
        warp.lanes<uint64_t>(states)[lane] = uint64_t(barrier.pending()) << 32 | barrier.phase();
        if (expects) barrier.expect_bytes(amount);
        if (drops) barrier.expect_fewer(count);
        if (!barrier.arrive(count, released))
          warp.fail(Kind::barrier_divergence, "more arrive at an mbarrier than it expects", lane);
      });
    });
    warp.define(states);
  });
}

void emit_wait(Decoder& d, Space space) {
  const bool by_parity = d.take("parity");
  d.emit([=, awaited = d.source(d.operand(2)), address = d.address(1),
          result = d.destination(d.operand(0)),
          is_certain = d.builder.is_in_waiting_loop(d.statement)](Warp& warp) {
    warp.require_defined(awaited, "chooses a phase");
    bool are_all_done = true;
    for_each_barrier(warp, space, address, [&](MemoryBarrier& barrier, Mask lanes) {
      Mask done = 0;
      for_each_lane(lanes, [&](int lane) {
        const auto is_over = [&, phase = warp.lanes(awaited)[lane]] {
          return ((barrier.phase() ^ phase) & (by_parity ? 1 : ~0U)) != 0;
        };
        if (!is_over()) barrier.complete_signals();
        done |= Mask{is_over()} << lane;
        warp.lanes(result)[lane] = done >> lane & 1;
      });
      if (done != 0) warp.executor.acquire(warp.number, done, barrier.completed());
      are_all_done &= done == lanes;
    });
    warp.define(result);
    are_all_done ? warp.paths.note_progress() : warp.paths.rest(false, is_certain);
  });
}

void emit_byte_count(Decoder& d, Space space, int sign) {
  d.emit([=, bytes = d.source(d.operand(1)), address = d.address(0)](Warp& warp) {
    for_each_barrier(warp, space, address, [&](MemoryBarrier& barrier, Mask lanes) {
      for_each_lane(
          lanes, [&](int lane) { barrier.expect_bytes(sign * int64_t{warp.lanes(bytes)[lane]}); });
    });
  });
}

bool define_mbarrier(Decoder& d) {
  const Space space = d.take_space();
  const bool releases = take_order(d) != Order::relaxed;
  take_scope(d);
  d.take("b64");
  if (d.take("pending_count"))
    return compute_each(d, [](uint64_t state) { return static_cast<uint32_t>(state >> 32); });
  if (d.take("init")) {
    emit_init(d, space, d.source(d.operand(1)));
  } else if (d.take("inval")) {
    emit_init(d, space, std::nullopt);
  } else if (const int arrives = d.take_one_of({"arrive", "arrive_drop"}); arrives >= 0) {
    emit_arrive(d, space, arrives == 1, releases);
  } else if (d.take_one_of({"test_wait", "try_wait"}) >= 0) {
    emit_wait(d, space);
  } else if (const int counts = d.take_one_of({"expect_tx", "complete_tx"}); counts >= 0) {
    emit_byte_count(d, space, counts == 0 ? 1 : -1);
  } else {
    return false;
  }
  return true;
}

const InstructionFamily kFamily = {{"mbarrier", define_mbarrier}};

}  // namespace

MemoryBarrier& memory_barrier_at(Warp& warp, Space space, int lane, uint64_t address) {
  const auto [owner, offset] = warp.shared_place(space, lane, address);
  warp.reach(space, lane, address, kBarrierBytes, AccessKind::read);
  const auto found = owner->memory_barriers.find(offset);
  if (found == owner->memory_barriers.end()) {
    warp.fail(Kind::uninitialised_shared,
              "an mbarrier in " + owner->shared.region_at(offset).name +
                  " is used before it is initialised",
              lane);
  }
  return found->second;
}

}  // namespace kcts::emu::ptx
