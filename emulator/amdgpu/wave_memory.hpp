// How a wave's addresses become bytes. Every access to global memory or LDS goes from here to the
// memory model, which makes the checks.
#pragma once

#include <functional>

#include "emulator/amdgpu/memory_model.hpp"
#include "emulator/amdgpu/private_memory.hpp"
#include "emulator/waves/reached_memory.hpp"

namespace kcts::emu::amdgpu {

/// Where the lanes of one access go. A lane is in one of the masks at most.
struct Places {
  Mask in_global;
  Mask in_lds;
  Mask in_private;
  std::array<uint64_t, kMostLanes> at;  // only the low 32 bits count, except in global memory

  [[nodiscard]] Mask lanes() const { return in_global | in_lds | in_private; }
};

/// The lanes of a result that are undefined, as they are found.
struct LoadedShadow {
  void note(int lane, Taint of_lane) {
    if (of_lane == 0) return;
    undefined |= Mask{1} << lane;
    taint = std::max(taint, of_lane);
  }

  Mask undefined = 0;
  Taint taint = 0;
};

/// Its calls stop the kernel at a bad address. They leave the waits of registers to their caller.
class WaveMemory {
 public:
  explicit WaveMemory(Wavefront& wave) : wave_(wave) {}
  void begin();

  /// Fills the rows from `to` on with up to 16 bytes, extended with zeros. An active lane that has
  /// no place gets 0.
  void load(const Traffic& traffic, const Places& places, size_t bytes, Slot to);
  /// The registers get `bytes` from one address, and then zeros.
  void load_scalars(const Traffic& traffic, uint64_t address, size_t bytes,
                    std::span<ScalarRegister> to);
  void store(const Traffic& traffic, const Places& places, size_t bytes, Slot from);
  /// A store to LDS that is complete only once `land` has been called for it.
  void begin_transfer(const Places& places, size_t bytes, Slot from);
  /// Completes the oldest.
  void land_transfer();
  /// An atomic, which must be aligned. `apply` updates one lane's target.
  void update(const Traffic& traffic, const Places& places, size_t bytes,
              const std::function<void(int lane, Reached target)>& apply);
  /// Of an atomic's target.
  [[nodiscard]] Taint taint_at(const Places& places, int lane, Reached target, size_t bytes) const;
  void require_aligned(const Places& places, size_t alignment) const;
  [[nodiscard]] Accessor accessor(int lane) const;

 private:
  struct LaneTransfer {
    Transfer transfer;
    int lane;
  };
  using Shadows = std::array<LoadedShadow, 4>;

  void locate(const Places& places, size_t bytes, Footprint& footprint) const;
  void require_landed(const Places& places, size_t bytes, AccessKind kind,
                      bool is_asynchronous = false) const;
  void require_private(const Places& places, size_t bytes, AccessKind kind) const;
  void store_landed(const Traffic& traffic, const Places& places, size_t bytes, Slot from);
  void note_lds_taints(const Places& places, size_t bytes, Shadows& shadows) const;
  void load_private(const Places& places, size_t bytes, Slot to, Shadows& shadows);
  void store_private(const Places& places, size_t bytes, Slot from);

  Wavefront& wave_;
  PrivateMemory private_;
  std::vector<std::vector<LaneTransfer>> transfers_;  // by instruction, oldest first
};

}  // namespace kcts::emu::amdgpu
