#pragma once

#include <memory>

#include "emulator/waves/compiled.hpp"

namespace kcts::emu::amdgpu {

/// Whether the bytes start like a code object or a bundle of them.
bool is_image(std::span<const std::byte> start);

/// The code for the chip, from a code object or a bundle, after which `bytes` may go on. They are
/// not needed afterwards. Throws InputError if they are malformed, and NoCodeForChip.
std::unique_ptr<CompiledModule> load(std::span<const std::byte> bytes, std::string_view chip,
                                     const std::string& name);

/// From an image, or from what its wrapper points at, to the end of the memory that can be read.
/// Runtimes are given no size, and an image that was cut short must not crash them.
std::span<const std::byte> bytes_at(const void* image);

}  // namespace kcts::emu::amdgpu
