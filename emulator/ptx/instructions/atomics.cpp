// atom, red and fences.
#include <cstring>

#include "emulator/ptx/instructions/memory_operands.hpp"
#include "emulator/ptx/instructions/updates.hpp"
#include "emulator/ptx/routine_builder.hpp"

namespace kcts::emu::ptx {
namespace {

struct AtomicStep {
  Space space;
  Semantics semantics;
  Update update;
  Address address;
  Elements values;
  std::optional<Elements> expected;
  std::optional<Elements> results;
  bool steers;  // what it returns may decide what the thread does next
  bool is_in_waiting_loop;

  void operator()(Warp& warp) const {
    for (size_t i = 0; i < values.count; ++i) {
      warp.require_landed(values.slots[i]);
      if (expected) warp.require_defined(expected->slots[i], "decides a compare-and-swap");
    }
    LoadedTaints taints;
    Poll poll{0, false, is_in_waiting_loop};
    const uint64_t order = warp.machine.block.random();
    for (int turn = 0; turn < kLanes; ++turn) {
      const int lane = Block::lane_in_round(order, turn, kLanes);
      if ((warp.active >> lane & 1) != 0) update_lane(warp, lane, taints, poll);
    }
    if (results) taints.define(warp, *results);
    if (steers) warp.paths.note(poll);
  }

  /// False only for a compare-and-swap that expects other bytes.
  bool swaps(const Warp& warp, int lane, const std::byte* old) const {
    for (size_t i = 0; expected && i < values.count; ++i) {
      const uint64_t wanted = expected->get(warp, i, lane);
      if (std::memcmp(old + i * values.bytes, &wanted, values.bytes) != 0) return false;
    }
    return true;
  }

  void update_lane(Warp& warp, int lane, LoadedTaints& taints, Poll& poll) const {
    const uint64_t at = address.in(warp, lane);
    const Reached target =
        warp.reach(space, lane, at, values.total_bytes(),
                   expected ? AccessKind::compare_and_swap : AccessKind::atomic, semantics);
    if (!steers && semantics.order != Order::acquire && semantics.order != Order::acquire_release)
      warp.executor.note_result(target.bytes, false);
    if (steers && target.taints == nullptr) warp.executor.note_result(target.bytes, true);
    const bool is_changed = swaps(warp, lane, target.bytes);
    for (size_t i = 0; i < values.count; ++i) {
      uint64_t old = 0;
      Taint taint = warp.taint_of(values.slots[i], lane);
      if (is_changed) {
        old = update.apply(warp, lane, target, i * values.bytes, values.get(warp, i, lane), taint);
      } else {
        std::memcpy(&old, target.bytes + i * values.bytes, values.bytes);
        taint = warp.taint_at(target, i * values.bytes, values.bytes, lane);
      }
      if (results) results->set(warp, i, lane, old);
      taints.note(i, lane, taint);
      poll.seen += mix(at, old);
    }
    poll.is_for_blocks |= target.taints == nullptr;
    warp.stored();
  }
};

/// A mutant: all lanes load, and then all store.
void update_plainly(Warp& warp, const AtomicStep& atomic) {
  const Elements& values = atomic.values;
  const size_t bytes = values.total_bytes();
  std::array<std::array<std::byte, 32>, kLanes> olds{};
  for_each_lane(warp.active, [&](int lane) {
    warp.load(atomic.space, lane, atomic.address.in(warp, lane), {olds[lane].data(), bytes});
  });
  for_each_lane(warp.active, [&](int lane) {
    const Reached copy = {olds[lane].data(), nullptr};
    const uint64_t at = atomic.address.in(warp, lane);
    const bool swaps = atomic.swaps(warp, lane, copy.bytes);
    for (size_t i = 0; i < values.count; ++i) {
      uint64_t old = 0;
      std::memcpy(&old, copy.bytes + i * values.bytes, values.bytes);
      Taint taint = 0;
      atomic.update.apply(warp, lane, copy, i * values.bytes, values.get(warp, i, lane), taint);
      if (atomic.results) atomic.results->set(warp, i, lane, old);
    }
    if (swaps) warp.store(atomic.space, lane, at, {copy.bytes, bytes}, 0);
  });
  if (atomic.results) LoadedTaints().define(warp, *atomic.results);
}

bool define_atomic(Decoder& d) {
  if (d.has("async")) return false;
  const bool returns = d.opcode() == "atom";
  const Space space = d.take_space();
  const std::optional<Order> order = take_order(d);
  const Scope scope = take_scope(d).value_or(Scope::device);
  take_cache_hints(d);
  const std::optional<Atomic::Op> op = Update::take_op(d);
  if (!op) d.not_modelled();
  const Elements elements = Elements::take(d);
  const size_t first = returns ? 1 : 0;
  const bool compares = op == Atomic::Op::cas;
  const bool steers = returns && is_integer(elements.type) && d.is_used(d.elements(0)[0]);
  const bool may_be_widened = compares || op == Atomic::Op::bit_and || op == Atomic::Op::bit_or ||
                              op == Atomic::Op::bit_xor;
  // CUDA's own atomics name no order. Its guide's hand-over has no fence on the reader's side, so
  // one that steers is taken to acquire.
  const AtomicStep step{
      space,
      {order.value_or(steers ? Order::acquire : Order::relaxed), scope, may_be_widened},
      Update::of(d, *op, elements.type),
      d.address(first),
      elements.read_from(d, first + (compares ? 2 : 1)),
      compares ? std::optional(elements.read_from(d, first + 1)) : std::nullopt,
      returns ? std::optional(elements.written_to(d, 0)) : std::nullopt,
      steers,
      steers && d.builder.is_in_waiting_loop(d.statement)};
  if (d.statement.flaw == Flaw::plain_atomic) {
    d.emit([step](Warp& warp) { update_plainly(warp, step); });
  } else {
    d.emit(step);
  }
  return true;
}

/// All proxies see the same memory here, so these have nothing to do, and their lack is not seen.
bool define_proxy_fence(Decoder& d) {
  if (!d.take("proxy")) return false;
  d.take_one_of({"alias", "async", "async::generic", "tensormap::generic"});
  d.take_starting("sync_restrict");
  d.take_space();
  take_order(d);
  take_scope(d);
  return true;
}

bool define_fence(Decoder& d) {
  if (define_proxy_fence(d)) return true;
  d.take("mbarrier_init");
  d.take_starting("sync_restrict");
  const Order order = take_order(d).value_or(Order::acquire_release);
  const std::optional<Scope> scope = take_scope(d);
  if (!scope) d.malformed("it lacks a scope");
  d.emit([semantics = Semantics{order, *scope}](Warp& warp) {
    bool pauses = false;
    for_each_lane(warp.active,
                  [&](int lane) { pauses |= warp.executor.fence(warp.thread(lane), semantics); });
    if (pauses) warp.paths.yield();
  });
  return true;
}

const InstructionFamily kFamily = {
    {"atom", define_atomic},
    {"red", define_atomic},
    {"fence", define_fence},
    {"membar", define_fence},
};

}  // namespace
}  // namespace kcts::emu::ptx
