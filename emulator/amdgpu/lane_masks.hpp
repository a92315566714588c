// Between masks of lanes and rows. Each works on all 64 lanes of a row.
#pragma once

#include "emulator/amdgpu/registers.hpp"

namespace kcts::emu::amdgpu {

void blend_lanes(uint32_t* to, const uint32_t* from, Mask lanes);
/// Gives each of `lanes` the value that its bit of `mask` selects.
void select_lanes(uint32_t* to, const uint32_t* if_clear, const uint32_t* if_set, Mask mask,
                  Mask lanes);
void fill_lanes(uint32_t* to, uint32_t bits);
/// Gives each lane its bit, as 0 or 1.
void spread_mask(uint32_t* to, Mask mask);
/// The lowest bit of each lane.
Mask gather_mask(const uint32_t* from);

}  // namespace kcts::emu::amdgpu
