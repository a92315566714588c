#pragma once

#include "emulator/waves/step.hpp"

namespace kcts::emu::ptx {

class Warp;
using Step = BasicStep<Warp>;

}  // namespace kcts::emu::ptx
