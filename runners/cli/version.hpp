#pragma once

#include <string>

namespace kcts {

inline constexpr const char* kRelease = "kcts " KCTS_VERSION;
/// As results record it.
inline constexpr const char* kBuild = "kcts " KCTS_VERSION ", compiler " __VERSION__;
/// As RunHeader::commit. Empty if the sources came with no sign of one.
extern const char* const kCommit;

/// As RunHeader::date.
std::string date_now();

}  // namespace kcts
