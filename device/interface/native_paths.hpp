// The features of a chip that --without can replace with portable code.
#pragma once

#include <cstdint>

namespace kcts {

enum class NativePath : uint8_t {
  fp8_conversion,
  fp8_mfma,
  half_atomics,    // NVIDIA's adds of one 16-bit float
  packed_atomics,  // adds of two 16-bit floats
  vector_atomics,  // Hopper's adds of 16 bytes
  wgmma,           // with the TMA copies that feed it
  fp8_wmma,
};

/// In the order of NativePath.
inline constexpr const char* kNativePathNames[] = {
    "fp8-conversion", "fp8-mfma", "half-atomics", "packed-atomics",
    "vector-atomics", "wgmma",    "fp8-wmma"};

}  // namespace kcts
