#pragma once

#include <array>
#include <memory>

#include "emulator/ptx/async.hpp"
#include "emulator/ptx/exchange.hpp"
#include "emulator/ptx/paths.hpp"
#include "emulator/ptx/spare_reads.hpp"
#include "emulator/waves/block.hpp"

namespace kcts::emu::ptx {

class Program;

/// One warp, as its instructions see it. They act on the lanes in `active`.
class Warp final : public WaveState {
 public:
  Warp(Program& owner, WaveExecutor& wave_executor, ResidentBlock& resident, int wave);

  void begin() override;
  void run() override;

  // Registers.

  template <class T = uint32_t>
  [[nodiscard]] LaneOf<T>* lanes(Slot slot) const {
    return reinterpret_cast<LaneOf<T>*>(registers + slot * kSlotBytes);
  }
  /// Writes the active lanes, and leaves the shadow to the caller.
  void write(Slot slot, const uint32_t* values) const;
  void write(Slot slot, const uint64_t* values) const;
  /// Gives the active lanes one defined value.
  template <class T>
  void fill(Slot slot, T value) const {
    std::array<LaneOf<T>, kLanes> values;  // NOLINT(*-member-init): filled below
    values.fill(to_lane(value));
    write(slot, values.data());
    define(slot);
  }
  /// The active lanes in which a predicate holds.
  [[nodiscard]] Mask where(Slot predicate) const;

  [[nodiscard]] Taint taint_of(Slot slot, int lane) const {
    return (shadows[slot].undefined >> lane & 1) != 0 ? shadows[slot].taint : 0;
  }
  /// Makes the active lanes of a register defined, except for `undefined`.
  void define(Slot slot, Mask undefined = 0, Taint taint = 0) const {
    Shadow& shadow = shadows[slot];
    shadow.undefined = (shadow.undefined & ~active) | undefined;
    shadow.ticket = 0;
    if (undefined != 0) shadow.taint = taint;
  }
  /// Sets the shadow of a result that each lane has made from its own `sources`.
  [[gnu::always_inline]] void flow(Flow how, Slot result, std::span<const Slot> sources) {
    uint32_t doubts = 0;
    for (const Slot source : sources)
      doubts |= (shadows[source].undefined & active) | shadows[source].ticket;
    doubts == 0 ? define(result) : flow_slowly(how, result, sources);
  }
  /// Reports a register that wgmma is yet to write.
  void require_landed(Slot slot) const;
  /// Also reports undefined lanes. `use` is like "is an address".
  void require_defined(Slot slot, const char* use) {
    if (((shadows[slot].undefined & active) | shadows[slot].ticket) != 0) report_use(slot, use);
  }

  // Memory. These make every check, and stop the kernel at a bad address.

  /// For an access of up to 32 bytes, which must be aligned to its size. After a write, call
  /// `stored`.
  Reached reach(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                Semantics semantics = {});
  /// Likewise for any size, with no alignment. Asynchronous work need not wait for its like.
  Reached reach_range(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                      Semantics semantics = {}, bool is_asynchronous = false);
  void require_aligned(Space space, int lane, uint64_t address, size_t alignment);
  /// The block and the offset of an address that must be in shared memory.
  std::pair<ResidentBlock*, uint32_t> shared_place(Space space, int lane, uint64_t address);
  void stored() { executor.stored(); }
  /// Writes what has been reached. A computed, undefined value may not go to global memory.
  void put(Reached to, size_t offset, const void* from, size_t bytes, Taint taint, int lane) const;
  /// Of one element that has been reached. It is undefined only if all its bytes are.
  [[nodiscard]] Taint taint_at(Reached from, size_t offset, size_t bytes, int lane) const;
  Taint load(Space space, int lane, uint64_t address, std::span<std::byte> to);
  void store(Space space, int lane, uint64_t address, std::span<const std::byte> from, Taint taint);

  // Findings, at the running instruction.

  [[nodiscard]] int thread(int lane) const { return number * kLanes + lane; }
  [[nodiscard]] std::string place(int lane) const;
  void report(Kind kind, const std::string& what, int lane) const;
  [[noreturn]] void fail(Kind kind, const std::string& what, int lane) const;
  [[noreturn]] void not_modelled(const std::string& what) const;
  [[nodiscard]] int first_lane() const { return std::countr_zero(active); }
  [[nodiscard]] Wave& wave() const { return machine.block.waves[number]; }

  Mask active = 0;
  std::byte* registers = nullptr;
  Shadow* shadows = nullptr;
  const void* pc = nullptr;

  Program& program;
  WaveExecutor& executor;
  Machine& machine;
  ResidentBlock& block;
  const int number;  // in its block
  Paths paths;
  Exchange exchange;
  AsyncWork async;
  SpareReads spare_reads;

 private:
  void flow_slowly(Flow how, Slot result, std::span<const Slot> sources);
  Reached reach_shared(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                       Semantics semantics, bool is_asynchronous);
  [[nodiscard]] Reached reach_local(int lane, uint32_t address, size_t bytes,
                                    AccessKind kind) const;
  Taint origin_of_unwritten(const Taint* taints) const;
  void report_use(Slot slot, const char* use);
};

}  // namespace kcts::emu::ptx
