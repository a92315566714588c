// DPP: an instruction's first source comes from another lane.
#pragma once

#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

inline constexpr int kNoLane = -1;

/// Which lane each lane reads.
struct Permutation {
  std::array<int8_t, kMostLanes> sources = {};  // or kNoLane
  bool reads_zero = false;      // a lane with no active source does; otherwise it is not written
  bool reads_inactive = false;  // RDNA's `fi`

  /// Fills the temporary row `to`. Gives the active lanes that are to be written.
  Mask apply(Wavefront& wave, Slot to, Source from) const;
};

/// Its step also takes the lanes that are not to be written out of the wave's `active`.
Value permute_lanes(Decoder& decoder, Value value, bool is_wide);

}  // namespace kcts::emu::amdgpu
