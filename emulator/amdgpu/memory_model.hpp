// What a wave's memory instructions mean to the checks. Machine code names no memory order, so it
// is read from cache bits, fences, waits and the shape of loops.
#pragma once

#include "emulator/amdgpu/registers.hpp"
#include "emulator/amdgpu/spare_reads.hpp"
#include "emulator/checks/lane_accesses.hpp"

namespace kcts::emu {
class LockstepOrder;
class RaceCheck;
}  // namespace kcts::emu

namespace kcts::emu::amdgpu {

class Decoder;
class Wavefront;

/// What is known of a load, store or atomic once it is decoded.
struct Traffic {
  /// Takes the cache bits: glc, slc, dlc, scc, sc0, sc1, nt, th and scope. `returns` is for
  /// atomics.
  static Traffic take(Decoder& d, AccessKind kind, bool returns = false);

  AccessKind kind = AccessKind::read;
  /// Its cache bits are those of an atomic or a volatile access, whose reach is `scope`.
  bool is_marked = false;
  bool is_volatile = false;  // or an atomic that has the same bits
  Scope scope = Scope::device;
  bool returns = false;
  bool steers = false;            // an atomic whose result may decide what its wave does next
  bool signals = false;           // an atomic that another wave may learn from
  bool is_swap = false;           // an exchange or a compare-and-swap, which may take a lock
  bool polls = false;             // it may wait for a flag
  bool only_waits = false;        // and its loop does nothing else
  bool tests_for_update = false;  // a load that an atomic on the same address follows
  bool may_be_widened = false;
  std::array<const void*, 2> summed_loads{};  // where the terms of a store's value were read
};

/// The bytes of global memory or LDS that lanes touch at once. Private memory needs no model.
struct Footprint {
  Mask lanes = 0;
  Mask in_lds = 0;   // those of `lanes` whose places are in LDS
  size_t bytes = 0;  // of each lane; at most 16 in a store
  std::array<std::byte*, kMostLanes> places;
};

/// Its calls make every check but that of alignment, and stop the kernel at a bad address. They may
/// end the wave's turn once the step is over. A scalar load is the first active lane's.
class MemoryModel {
 public:
  explicit MemoryModel(Wavefront& wave) : wave_(wave) {}

  /// For Triton's code, whose threads may hold copies of one element. Spare waves read theirs to
  /// no effect. All lanes store theirs to LDS, though a reduction may have rounded each
  /// differently.
  void allow_copies(Dependents& dependents) { spare_reads_.emplace(dependents); }
  void begin();
  /// After each s_waitcnt.
  void on_wait();
  /// One that reaches other blocks. A write-back releases, and an invalidation acquires.
  void fence(Order side);

  /// Call it before the bytes are read.
  void load(const Traffic& traffic, const Footprint& footprint);

  /// `put(lanes)` writes those lanes' bytes, in rising order.
  template <class Put>
  void store(const Traffic& traffic, const Footprint& footprint, Put put) {
    write(
        traffic, footprint, [](void* action, Mask lanes) { (*static_cast<Put*>(action))(lanes); },
        &put);
  }
  /// `apply(lane)` makes that lane's atomic update. The seed orders the lanes.
  template <class Apply>
  void update(const Traffic& traffic, const Footprint& footprint, Apply apply) {
    store(traffic, footprint, [&](Mask lane) { apply(std::countr_zero(lane)); });
  }

  // Barriers.

  void meet();
  void signal_barrier();
  void wait_for_barrier();

 private:
  using Act = void (*)(void* action, Mask lanes);

  void write(const Traffic& traffic, const Footprint& footprint, Act act, void* action);
  void store_lanes(const Traffic& traffic, const Footprint& footprint, Act act, void* action);
  void update_lanes(const Traffic& traffic, const Footprint& footprint, Act act, void* action);
  [[nodiscard]] LaneAccesses accesses_of(const Footprint& footprint, AccessKind kind) const;
  void store_over(const Traffic& traffic, const Footprint& footprint, int lane, int other, Act act,
                  void* action);
  void finish_read(const Traffic& traffic, const Footprint& footprint, uint64_t seen);
  void judge_racing_reads();
  [[nodiscard]] RaceCheck& races() const;
  [[nodiscard]] LockstepOrder& order() const;

  Wavefront& wave_;
  std::optional<SpareReads> spare_reads_;  // only in Triton's code
  const std::byte* last_swapped_ = nullptr;
  bool has_stored_ = false;  // to global memory, since a wait last covered its stores
  bool has_signalled_ = false;
};

}  // namespace kcts::emu::amdgpu
