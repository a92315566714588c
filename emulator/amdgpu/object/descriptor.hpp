// The 64 bytes that tell the chip how to start a kernel. LLVM's "User Guide for AMDGPU Backend"
// defines them.
#pragma once

#include <array>
#include <cstdint>

namespace kcts::emu::amdgpu {

struct Descriptor {
  /// What a kernel may ask for in its first scalar registers, in this order.
  enum class Wants : uint8_t {
    private_buffer,
    dispatch_packet,
    queue,
    argument_address,
    dispatch_number,
    flat_scratch,
    private_bytes,
  };

  uint32_t shared_bytes;
  uint32_t private_bytes;
  uint32_t argument_bytes;
  uint32_t reserved;
  int64_t entry_offset;  // from the descriptor
  std::array<uint32_t, 5> also_reserved;
  uint32_t resources3;
  uint32_t resources1;
  uint32_t resources2;
  uint16_t properties;
  uint16_t preload;
  uint32_t last_reserved;

  static uint32_t field(uint32_t word, int first, int count = 1) {
    return word >> first & ((1U << count) - 1);
  }

  [[nodiscard]] bool wants(Wants what) const { return field(properties, int(what)) != 0; }
  [[nodiscard]] int lanes() const { return field(properties, 10) != 0 ? 32 : 64; }
  [[nodiscard]] bool has_dynamic_stack() const { return field(properties, 11) != 0; }
  [[nodiscard]] uint32_t preloaded_words() const { return field(preload, 0, 7); }
  [[nodiscard]] uint32_t first_preloaded_word() const { return field(preload, 7, 9); }

  /// With accumulation registers. It holds for CDNA, and for RDNA's waves of 32 lanes.
  [[nodiscard]] int registers() const { return 8 * int(field(resources1, 0, 6) + 1); }
  /// On CDNA, the rest are accumulation registers.
  [[nodiscard]] int vector_registers() const { return 4 * int(field(resources3, 0, 6) + 1); }
  /// As the MODE register has them: rounding and subnormals, DX10_CLAMP, IEEE and FP16_OVFL.
  [[nodiscard]] uint32_t mode() const {
    return field(resources1, 12, 8) | field(resources1, 21) << 8 | field(resources1, 23) << 9 |
           field(resources1, 26) << 23;
  }

  [[nodiscard]] bool wants_wave_offset() const { return field(resources2, 0) != 0; }
  [[nodiscard]] int user_scalars() const { return int(field(resources2, 1, 5)); }
  [[nodiscard]] bool wants_block_index(int axis) const { return field(resources2, 7 + axis) != 0; }
  [[nodiscard]] bool wants_block_info() const { return field(resources2, 10) != 0; }
  [[nodiscard]] int thread_index_axes() const { return int(field(resources2, 11, 2)) + 1; }
};

static_assert(sizeof(Descriptor) == 64);

}  // namespace kcts::emu::amdgpu
