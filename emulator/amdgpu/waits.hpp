// A wave's memory instructions that it has not waited for. A load writes its registers at once, but
// they may not be used until an s_waitcnt has covered it.
#pragma once

#include "emulator/amdgpu/registers.hpp"

namespace kcts::emu::amdgpu {

class Wavefront;

/// Each completes in order, except for scalar loads. On CDNA, stores queue with loads.
enum class Queue : uint8_t { loads, stores, lds, scalar };

/// The registers that an instruction will write: scalar ones in that queue, and otherwise rows.
struct Landing {
  Slot first = 0;
  int count = 0;
  Halves halves = Halves::both;
};

class Waits {
 public:
  explicit Waits(Wavefront& wave);

  /// Counts the running instruction, even if no lane is active. Call it once the instruction has
  /// read its operands. It reports a load that may overtake another to the same register.
  void issue(Queue queue, Landing landing = {});
  /// The load that was last issued ends with WaveMemory::land_transfer.
  void add_transfer();
  /// Until at most this many are left.
  void wait(Queue queue, int most);
  void wait_for_all();
  /// Forgets all, for a new block.
  void clear();

  [[nodiscard]] int outstanding(Queue queue) const { return static_cast<int>(ring_of(queue).size); }
  [[nodiscard]] bool has_unfinished_stores() const;
  /// Makes the finding, for a register that is pending.
  void report(Slot slot, bool is_scalar, const char* verb) const;

 private:
  static constexpr uint32_t kRingSize = 64;

  struct Entry {
    Landing landing;
    const void* pc;
    bool has_transfer;
  };
  struct Ring {
    std::array<Entry, kRingSize> entries;
    uint32_t oldest = 0;
    uint32_t size = 0;
    uint32_t limit = kRingSize - 1;  // a wave whose counter is full stalls

    Entry& operator[](uint32_t age) { return entries[(oldest + age) % kRingSize]; }
    const Entry& operator[](uint32_t age) const { return entries[(oldest + age) % kRingSize]; }
  };

  [[nodiscard]] const Ring& ring_of(Queue queue) const { return rings_[static_cast<int>(queue)]; }
  void retire(Queue queue);
  [[nodiscard]] const void* loader_of(Slot slot, bool is_scalar) const;

  Wavefront& wave_;
  std::array<Ring, 4> rings_;
  uint32_t after_last_store_ = 0;  // the value of `oldest` once it has completed
};

}  // namespace kcts::emu::amdgpu
