#pragma once

#include <cstddef>
#include <cstdint>

namespace kcts::emu {

/// Global memory is at the host's own addresses.
inline std::byte* host_address(uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace kcts::emu
