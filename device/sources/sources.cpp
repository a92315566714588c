#include "device/sources/sources.hpp"

#include <fmt/core.h>

#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {

// The build generates these.
std::vector<EmbeddedFile> kernel_files();
std::vector<EmbeddedFile> patched_files();

Sources kernel_sources(const std::string& fault) {
  Sources sources;
  const auto add = [&](const EmbeddedFile& file, std::string_view folder) {
    if (file.name.starts_with(folder))
      sources[std::string(file.name.substr(folder.size()))] = file.text;
  };
  for (const EmbeddedFile& file : kernel_files())
    add(file, file.name.starts_with("include/") ? "include/" : "");
  for (const EmbeddedFile& file : patched_files()) add(file, "faults/" + fault + "/");
  return sources;
}

std::string kernel_sources_digest() {
  uint64_t digest = 0;
  for (const auto& [name, text] : kernel_sources())
    digest = stream_key(stream_key(digest, name), text);
  return fmt::format("{:016x}", digest);
}

}  // namespace kcts
