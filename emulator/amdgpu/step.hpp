#pragma once

#include "emulator/waves/step.hpp"

namespace kcts::emu::amdgpu {

class Wavefront;
using Step = BasicStep<Wavefront>;

}  // namespace kcts::emu::amdgpu
