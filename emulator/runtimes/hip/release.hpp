#pragma once

namespace kcts::emu::hip {

/// 604 for ROCm 6.4. Each library has its own.
extern const int kVersion;

inline int release_of_rocm() { return kVersion / 100; }

}  // namespace kcts::emu::hip
