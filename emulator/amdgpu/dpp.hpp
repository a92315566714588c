// DPP: an instruction's first source comes from another lane.
#pragma once

#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

/// Its step also takes the lanes that are not to be written out of the wave's `active`.
Value permute_lanes(Decoder& decoder, Value value, bool is_wide);

}  // namespace kcts::emu::amdgpu
