#pragma once

#include <string_view>

#include "emulator/ptx/registers.hpp"

namespace kcts::emu::ptx {

class Decoder;

/// Cooperative groups keep the barriers of tiles that span warps in the system's shared memory.
inline constexpr std::string_view kGroupScratchRegister = "%reserved_smem_offset_1";
inline constexpr uint32_t kGroupScratchOffset = 256;

/// Whether PTX has one of this name, modelled or not.
bool is_special_register(std::string_view name);

/// Emits a step that reads it into 64-bit lanes.
Slot read_special_register(Decoder& decoder, std::string_view name);

}  // namespace kcts::emu::ptx
