#pragma once

#include <cstdint>
#include <string_view>

namespace kcts {

// Saved cases name their input bytes through these functions, so they can never change.

inline constexpr uint64_t kStreamStep = 0x9E3779B97F4A7C15ULL;

constexpr uint64_t scramble(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
  return z ^ (z >> 31);
}

/// Value number `counter` of the SplitMix64 stream that starts at `key`.
constexpr uint64_t mix(uint64_t key, uint64_t counter) {
  return scramble(key + (counter + 1) * kStreamStep);
}

/// The key of the stream called `name`.
constexpr uint64_t stream_key(uint64_t seed, std::string_view name) {
  uint64_t key = mix(0, seed);
  for (const char letter : name) key = mix(key, static_cast<unsigned char>(letter));
  return key;
}

}  // namespace kcts
