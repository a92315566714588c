// The functions that a driver supplies: printf, assertions, and malloc.
#pragma once

#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {

/// Runs for one lane, and gives its result.
using SystemCall = uint64_t (*)(Warp& warp, int lane, std::span<const uint64_t> arguments);

/// Null for any other function.
SystemCall find_system_call(const Function& function);
void run_system_call(Warp& warp, SystemCall call, const Frame::Arguments& arguments);

}  // namespace kcts::emu::ptx
