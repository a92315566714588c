// What AMD's runtime writes for a launch: the hidden arguments, the dispatch packet and the queue.
#pragma once

#include "emulator/amdgpu/object/metadata.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu::amdgpu {

struct Dispatch {
  const CompiledLaunch& launch;
  const std::byte* descriptor;
  const std::byte* arguments;
  uint32_t private_bytes;
  std::span<const std::string> formats;

  /// Nothing if the emulator does not know this kind.
  [[nodiscard]] std::optional<uint64_t> hidden_argument(std::string_view kind) const;
  /// Returns the packet's address. It lasts until the next launch.
  [[nodiscard]] uint64_t write_packet() const;
};

uint64_t queue_address();

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace kcts::emu::amdgpu
