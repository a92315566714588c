#pragma once

namespace kcts {

inline constexpr const char* kRelease = "kcts " KCTS_VERSION;
/// As results record it.
inline constexpr const char* kBuild = "kcts " KCTS_VERSION ", compiler " __VERSION__;

}  // namespace kcts
