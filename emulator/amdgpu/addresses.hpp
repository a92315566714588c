// Flat addresses reach LDS and a lane's private memory through windows, which the upper word names.
#pragma once

#include <cstdint>

namespace kcts::emu::amdgpu {

// No host address is as high.
inline constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
inline constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

/// gfx90a reaches private memory through a buffer resource, whose base has 48 bits. The resource
/// that a kernel starts with has this base, to which the kernel adds its wave's offset: here, 0.
inline constexpr uint64_t kPrivateBufferBase = uint64_t{0xFFFF} << 32;

}  // namespace kcts::emu::amdgpu
