// NVIDIA's container for the code of several architectures.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace kcts::emu {

inline constexpr const char* kFatBinaryMagic = "\x50\xED\x55\xBA";

struct FatEntry {
  /// Which chips can run it, besides those of its own number.
  enum class Reach : uint8_t { later_chips, family, no_other };

  bool is_ptx;  // otherwise machine code, or code for the linker
  int number;   // 90 for sm_90
  Reach reach;

  enum class Packing : uint8_t { none, lz4, zstd };
  Packing packing;
  std::span<const std::byte> packed;
  uint64_t unpacked_bytes;

  /// Such as compute_90a, or sm_90.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool runs_on(int chip) const;
  /// Throws InputError if it is damaged.
  [[nodiscard]] std::string text() const;
};

/// All of the fat binary that starts here, by its own word. Empty if this is something else.
std::span<const std::byte> fat_binary_at(const void* start);

/// Throws InputError if `bytes` are malformed.
std::vector<FatEntry> read_fat_binary(std::span<const std::byte> bytes);

}  // namespace kcts::emu
