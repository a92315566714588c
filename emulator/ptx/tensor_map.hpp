#pragma once

#include <array>
#include <cstdint>

namespace kcts::emu::ptx {

/// What the emulator keeps in the 128 opaque bytes of a tiled CUtensorMap. Kernels build their own
/// with `tensormap.replace`, from zeros. Axis 0 is the innermost.
struct TensorMap {
  /// In the order of `tensormap.replace.elemtype`, which is not the driver's.
  enum class Element : uint8_t {
    u8,
    u16,
    u32,
    s32,
    u64,
    s64,
    f16,
    f32,
    f32_ftz,
    f64,
    bf16,
    tf32,
    tf32_ftz
  };
  static constexpr int kMostAxes = 5;

  uint64_t address;
  std::array<uint64_t, kMostAxes - 1> strides;  // in bytes, of axes 1 and up
  std::array<uint64_t, kMostAxes> sizes;
  std::array<uint16_t, kMostAxes> box;
  std::array<uint8_t, kMostAxes> steps;  // between the elements that are copied
  uint8_t last_axis;
  Element element;
  uint8_t interleave;  // 0 for none, 1 for 16 bytes, 2 for 32
  uint8_t swizzle;     // 0 for none, 1 for 32 bytes, 2 for 64, 3 for 128
  uint8_t fills_with_nan;
};
static_assert(sizeof(TensorMap) <= 128);

}  // namespace kcts::emu::ptx
