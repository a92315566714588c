#include "runners/engine/supervisor/code_digest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "runners/engine/worker/implementation.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

/// The libraries of the system and of the GPU's vendor, which differ among the nodes of a cluster.
bool belongs_to_machine(const std::string& path) {
  constexpr std::array kPatterns = {"/lib/*.so*",       "/lib64/*.so*",       "/usr/lib/*.so*",
                                    "/usr/lib64/*.so*", "/usr/local/cuda*/*", "/opt/rocm*/*",
                                    "*/libcuda.so*",    "*/libnvidia-*.so*"};
  return std::ranges::any_of(kPatterns, [&](auto glob) { return matches_glob(glob, path); });
}

uint64_t digest_of_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  uint64_t digest = 0;
  for (std::string piece(1 << 16, '\0'); file.read(piece.data(), std::ssize(piece)).gcount() > 0;) {
    const std::string_view bytes(piece.data(), file.gcount());
    digest = mix(digest, std::hash<std::string_view>()(bytes));
  }
  return digest;
}

}  // namespace

std::string code_digest(const std::string& implementation, const message::LoadedCode& loaded) {
  const bool is_users = is_path(implementation);
  if (!is_users && !is_python(implementation)) return kSourceDigest;
  std::set<std::string> parts(loaded.distributions.begin(), loaded.distributions.end());
  for (const fs::path path : loaded.files) {
    std::error_code ignored;
    if (belongs_to_machine(fs::weakly_canonical(path, ignored))) continue;
    if (is_users && fs::equivalent(path, implementation, ignored)) continue;
    parts.insert(fmt::format("{} {}", path.filename().string(), digest_of_file(path)));
  }
  uint64_t digest = is_users ? digest_of_file(implementation) : 0;
  for (const std::string& part : parts) digest = stream_key(digest, part);
  return fmt::format("{:016x}", digest);
}

}  // namespace kcts
