#include "emulator/amdgpu/memory_model.hpp"

#include <cstring>
#include <utility>

#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/checks/lockstep_order.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr size_t kMostStoredBytes = 16;

bool has(Mask lanes, int lane) { return (lanes >> lane & 1) != 0; }

uintptr_t number_of(const std::byte* place) { return reinterpret_cast<uintptr_t>(place); }

/// Of the place and what it holds.
uint64_t hash_of(const std::byte* place, size_t bytes) {
  uint64_t hash = number_of(place);
  for (size_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t value = 0;
    std::memcpy(&value, place + at, std::min(sizeof value, bytes - at));
    hash = mix(hash, value);
  }
  return hash;
}

/// A volatile access to LDS is mostly a bet on lockstep, and so still races unless it waits for a
/// flag.
Semantics semantics_of_load(const Traffic& load, bool is_in_lds) {
  Semantics semantics{Order::plain, load.scope, load.may_be_widened};
  if (load.polls) {
    semantics.order = Order::acquire;
    if (!load.is_marked) semantics.scope = Scope::block;
  } else if (load.tests_for_update || (load.is_volatile && is_in_lds)) {
    semantics.order = Order::volatile_access;
  } else if (load.is_marked) {
    semantics.order = Order::acquire;
  }
  return semantics;
}

Semantics semantics_of_store(const Traffic& store, bool is_in_lds) {
  if (!store.is_marked) return {};
  return {store.is_volatile && is_in_lds ? Order::volatile_access : Order::relaxed, store.scope};
}

/// Where Triton has more lanes than elements, a whole wave's places repeat those of its first
/// lanes.
Mask without_copies(const Footprint& load) {
  const auto& places = load.places;
  for (int count = 1; load.lanes == ~Mask{0} && count < kMostLanes; count *= 2) {
    if (places[count] == places[0] &&
        std::equal(places.begin() + count, places.end(), places.begin()))
      return (Mask{1} << count) - 1;
  }
  return load.lanes;
}

/// For each lane, the last lane before it that shares some of its bytes.
struct Overlaps {
  explicit Overlaps(const Footprint& footprint) {
    const std::byte* end = nullptr;
    bool rises = true;
    for_each_lane(footprint.lanes, [&](int lane) {
      rises &= footprint.places[lane] >= end;
      end = footprint.places[lane] + footprint.bytes;
    });
    if (!rises) search(footprint);
  }

  void search(const Footprint& footprint) {
    const int shift = static_cast<int>(std::bit_width(footprint.bytes - 1));
    std::array<Mask, 256> users{};
    const auto users_of = [&](const std::byte* byte) -> Mask& {
      return users[(number_of(byte) >> shift) * 0x9E3779B97F4A7C15 >> 56];
    };
    for_each_lane(footprint.lanes, [&](int lane) {
      const std::byte* place = footprint.places[lane];
      Mask& at_first = users_of(place);
      Mask& at_last = users_of(place + footprint.bytes - 1);
      for (Mask rest = at_first | at_last; rest != 0 && !has(lanes, lane);) {
        const int other = static_cast<int>(std::bit_width(rest)) - 1;
        rest ^= Mask{1} << other;
        if (footprint.places[other] >= place + footprint.bytes ||
            place >= footprint.places[other] + footprint.bytes) {
          continue;
        }
        lanes |= Mask{1} << lane;
        with[lane] = static_cast<uint8_t>(other);
      }
      at_first |= Mask{1} << lane;
      at_last |= Mask{1} << lane;
    });
  }

  /// The lanes whose place in LDS a later lane has too. That one then overlaps no more.
  Mask take_copies_in_lds(const Footprint& footprint) {
    Mask copies = 0;
    for_each_lane(lanes & footprint.in_lds, [&](int lane) {
      if (footprint.places[lane] != footprint.places[with[lane]]) return;
      copies |= Mask{1} << with[lane];
      lanes &= ~(Mask{1} << lane);
    });
    return copies;
  }

  Mask lanes = 0;
  std::array<uint8_t, kMostLanes> with;
};

}  // namespace

void MemoryModel::begin() {
  last_swapped_ = nullptr;
  has_stored_ = has_signalled_ = false;
  if (spare_reads_) spare_reads_->begin();
  const Family family = wave_.family;
  const bool is_cdna3_or_4 = family == Family::cdna3 || family == Family::cdna4;
  races().set_caches({.marks_atomic_stores = is_cdna3_or_4 || family == Family::rdna4,
                      .keeps_plain_stores = is_cdna3_or_4});
}

RaceCheck& MemoryModel::races() const { return wave_.executor.observers.races(); }

LockstepOrder& MemoryModel::order() const { return races().lockstep(wave_.machine); }

/// The running wave takes this on, as it knows the other waves of its block.
void MemoryModel::judge_racing_reads() {
  races().leave_racing_reads_to([this](RaceCheck::RacingRead read) {
    auto& reader = static_cast<Wavefront&>(*wave_.block.waves[read.thread / wave_.lanes]);
    if (std::optional<SpareReads>& reads = reader.model->spare_reads_)
      reads->weigh(read.pc, std::move(read.report));
  });
}

void MemoryModel::on_wait() {
  if (!has_stored_ || wave_.waits.has_unfinished_stores()) return;
  has_stored_ = false;
  order().complete(wave_.number);
}

void MemoryModel::fence(Order side) {
  if (wave_.executor.fence(wave_.thread(wave_.first_lane()), {side, Scope::device})) wave_.yield();
}

LaneAccesses MemoryModel::accesses_of(const Footprint& footprint, AccessKind kind) const {
  return {footprint.places.data(), footprint.lanes, footprint.bytes, kind,
          wave_.thread(0),         wave_.pc};
}

void MemoryModel::load(const Traffic& traffic, const Footprint& footprint) {
  if (footprint.lanes == 0) return;
  if (spare_reads_) judge_racing_reads();
  const bool is_plain = !traffic.is_marked && !traffic.polls;
  if (is_plain && !traffic.tests_for_update && !traffic.may_be_widened) {
    LaneAccesses loads = accesses_of(footprint, AccessKind::read);
    loads.lanes = without_copies(footprint);
    wave_.machine.steps += std::popcount(footprint.lanes ^ loads.lanes);
    return wave_.executor.read(loads);
  }
  const std::array semantics = {semantics_of_load(traffic, false),
                                semantics_of_load(traffic, true)};
  const std::byte* last = nullptr;
  uint64_t seen = 0;
  for_each_lane(footprint.lanes, [&](int lane) {
    std::byte* place = footprint.places[lane];
    if (place == last && last != nullptr) return void(++wave_.machine.steps);
    last = place;
    if (traffic.polls) races().note_flag({place, footprint.bytes});
    wave_.executor.access(wave_.thread(lane), place, footprint.bytes, AccessKind::read,
                          semantics[footprint.in_lds >> lane & 1], wave_.pc);
    if (!is_plain) seen += hash_of(place, footprint.bytes);
  });
  if (!is_plain) finish_read(traffic, footprint, seen);
}

void MemoryModel::finish_read(const Traffic& traffic, const Footprint& footprint, uint64_t seen) {
  order().hear(wave_.number);
  // It may be taking a lock, which it must not hold through a pause.
  if (traffic.polls || traffic.is_swap) wave_.machine.block.pauses_at_fence = false;
  const Poll poll{seen, footprint.lanes != footprint.in_lds, traffic.only_waits};
  if (wave_.polls.note(wave_.executor, poll, wave_.thread(std::countr_zero(footprint.lanes)),
                       wave_.pc)) {
    wave_.yield();
  }
}

void MemoryModel::write(const Traffic& traffic, const Footprint& footprint, Act act, void* action) {
  if (footprint.lanes == 0) return;
  const bool is_global = footprint.lanes != footprint.in_lds;
  const bool is_store = traffic.kind == AccessKind::write;
  order().write(wave_.number);
  if (spare_reads_) {
    spare_reads_->note_write(wave_.pc);
    judge_racing_reads();
  }
  has_stored_ |= is_global && !traffic.returns;
  is_store ? store_lanes(traffic, footprint, act, action)
           : update_lanes(traffic, footprint, act, action);
  if (is_store ? traffic.is_marked : traffic.signals) {
    order().signal(wave_.number, is_global ? traffic.scope : Scope::block);
  } else if (!is_global) {
    order().close_store();
  }
}

void MemoryModel::store_lanes(const Traffic& traffic, const Footprint& footprint, Act act,
                              void* action) {
  const std::array semantics = {semantics_of_store(traffic, false),
                                semantics_of_store(traffic, true)};
  Overlaps overlaps(footprint);
  const Mask spare = spare_reads_ ? overlaps.take_copies_in_lds(footprint) : 0;
  LaneAccesses together = accesses_of(footprint, AccessKind::write);
  const Mask before_overlaps = (overlaps.lanes - 1) & ~overlaps.lanes;
  together.lanes &= !traffic.is_marked && last_swapped_ == nullptr ? before_overlaps & ~spare : 0;
  wave_.executor.write(together, [&](Mask lanes) { act(action, lanes); });
  for_each_lane(footprint.lanes & ~spare & ~together.lanes, [&](int lane) {
    std::byte* place = footprint.places[lane];
    const Semantics how = semantics[footprint.in_lds >> lane & 1];
    if (place == last_swapped_) races().note_flag({place, footprint.bytes});
    wave_.executor.access(wave_.thread(lane), place, footprint.bytes, AccessKind::write, how,
                          wave_.pc);
    if (has(overlaps.lanes, lane) && how.order != Order::relaxed) [[unlikely]] {
      store_over(traffic, footprint, lane, overlaps.with[lane], act, action);
    } else {
      act(action, Mask{1} << lane);
    }
    wave_.executor.stored();
  });
}

/// For a lane whose bytes `other` has just stored to.
void MemoryModel::store_over(const Traffic& traffic, const Footprint& footprint, int lane,
                             int other, Act act, void* action) {
  const std::byte* lower = std::min(footprint.places[lane], footprint.places[other]);
  std::byte* upper = std::max(footprint.places[lane], footprint.places[other]);
  const std::span<const std::byte> shared(upper, lower + footprint.bytes);
  std::array<std::byte, kMostStoredBytes> before{};
  std::ranges::copy(shared, before.begin());
  act(action, Mask{1} << lane);
  Machine& machine = wave_.machine;
  if (machine.findings.has(Kind::race)) return;
  const bool differs = !std::equal(shared.begin(), shared.end(), before.begin());
  const auto was_read_at = [&](const void* pc) {
    return pc != nullptr && races().was_just_read(upper, wave_.thread(lane), pc);
  };
  if (!differs && std::ranges::none_of(traffic.summed_loads, was_read_at)) return;
  machine.findings.add(
      Kind::race,
      describe(AccessKind::write, footprint.bytes, *Region::at(upper), footprint.places[lane]) +
          " races with another thread's write" +
          (differs ? "" : "; both add to one value that they read, so an update is lost"),
      wave_.place(lane) + "\nthe other is at " + wave_.place(other));
}

void MemoryModel::update_lanes(const Traffic& traffic, const Footprint& footprint, Act act,
                               void* action) {
  WaveExecutor& executor = wave_.executor;
  const Semantics semantics{traffic.steers ? Order::acquire : Order::relaxed, traffic.scope,
                            traffic.may_be_widened};
  const uint64_t random = wave_.machine.block.random();
  uint64_t seen = 0;
  for (int turn = 0; turn < wave_.lanes; ++turn) {
    const int lane = Block::lane_in_round(random, turn, wave_.lanes);
    if (!has(footprint.lanes, lane)) continue;
    std::byte* place = footprint.places[lane];
    if (traffic.polls) races().note_flag({place, footprint.bytes});
    executor.access(wave_.thread(lane), place, footprint.bytes, traffic.kind, semantics, wave_.pc);
    if (!traffic.returns) executor.note_result(place, false);
    if (traffic.steers) {
      if (!has(footprint.in_lds, lane)) executor.note_result(place, true);
      if (traffic.is_swap) last_swapped_ = place;
      seen += hash_of(place, footprint.bytes);
    }
    act(action, Mask{1} << lane);
    executor.stored();
  }
  if (traffic.steers) finish_read(traffic, footprint, seen);
}

void MemoryModel::meet() {
  wave_.block.barriers.arrive_in_lockstep(wave_.executor, wave_.number, wave_.exec(), wave_.pc);
  wave_.yield();
}

// The wave arrives only at its wait. So what it does between the two counts as before the barrier.
void MemoryModel::signal_barrier() {
  if (std::exchange(has_signalled_, true))
    wave_.not_modelled("a wave that signals a barrier twice before it waits");
}

void MemoryModel::wait_for_barrier() {
  if (!std::exchange(has_signalled_, false)) {
    wave_.fail(Kind::barrier_divergence,
               "a wave waits for ever at a barrier that it has not signalled", wave_.first_lane());
  }
  meet();
}

}  // namespace kcts::emu::amdgpu
