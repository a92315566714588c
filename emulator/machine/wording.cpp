#include "emulator/machine/wording.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace kcts::emu {

std::string to_string(Dim3 value) { return fmt::format("({},{},{})", value.x, value.y, value.z); }

std::string source_line(const char* file, int line) {
  if (line == 0) return file;
  std::error_code ignored;
  const std::string near = std::filesystem::proximate(file, ignored);
  const std::string whole = std::filesystem::weakly_canonical(file, ignored);
  return fmt::format("{}:{}", near.starts_with("..") ? whole : near, line);
}

std::string describe(AccessKind kind, size_t bytes, const Region& region,
                     const std::byte* address) {
  const char* verb = std::array{"read", "write", "atomic update", "compare-and-swap"}.at(
      static_cast<size_t>(kind));
  if (region.space == Region::Space::program) {
    return fmt::format("{}-byte {} of {}", bytes, verb, region.name);
  }
  return fmt::format("{}-byte {} of {} at byte {}", bytes, verb, region.name,
                     address - region.first);
}

}  // namespace kcts::emu
