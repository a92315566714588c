// What MODE and 16-bit operands add to a formula's loop: flushing, rounding and changes of width.
#pragma once

#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

/// The bits of MODE that the loop obeys: it needs no help while they are as in kIeeeArithmetic.
uint32_t mode_bits_of(const LaneLoop& loop);

/// Runs the loop in `arrays.mode`. It may write the results' idle lanes.
void run_in_formats(const LaneLoop& loop, LaneArrays arrays, Mask lanes);

}  // namespace kcts::emu::amdgpu
