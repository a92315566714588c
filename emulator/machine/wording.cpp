#include "emulator/machine/wording.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <filesystem>
#include <memory>

namespace kcts::emu {
namespace {

constexpr size_t kLongestName = 200;

/// A finding is of more use at the caller of `__shfl_sync` or `tl.sum` than inside it.
bool is_toolkit_file(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return has("/triton/language/") || has("/triton/experimental/gluon/") || has("/triton/tools/") ||
         has("/include/c++/") || has("/include/hip/") || has("/device-libs/") ||
         has("/kcts/amd/") ||
         (has("/include/") && (has("/cuda/") || has("/cuda-") || has("/nvidia/") ||
                               has("/targets/") || has("/lib/clang/") || has("/opt/rocm")));
}

std::string demangled(const std::string& linked) {
  if (!linked.starts_with("_Z")) return linked;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(linked.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : linked;
}

}  // namespace

std::string to_string(Dim3 value) { return fmt::format("({},{},{})", value.x, value.y, value.z); }

std::string source_path(const char* file) {
  std::error_code ignored;
  const std::string near = std::filesystem::proximate(file, ignored);
  return near.starts_with("..") ? std::filesystem::weakly_canonical(file, ignored).string() : near;
}

std::string source_line(const char* file, int line) {
  return line == 0 ? file : fmt::format("{}:{}", source_path(file), line);
}

std::vector<SourcePlace> useful_places(std::span<const SourcePlace> places) {
  std::vector<SourcePlace> useful;
  std::vector<SourcePlace> innermost;
  for (const SourcePlace& place : places) {
    if (place.file == nullptr || place.line == 0) continue;
    if (!is_toolkit_file(place.file)) useful.push_back(place);
    if (innermost.empty()) innermost = {place};
  }
  return useful.empty() ? innermost : useful;
}

std::string most_useful_line(std::span<const SourcePlace> places) {
  const std::vector<SourcePlace> useful = useful_places(places);
  return useful.empty() ? "" : source_line(useful[0].file, useful[0].line);
}

std::string readable_name(const std::string& linked) {
  const std::string whole = demangled(linked);
  if (whole == linked) return linked;
  std::string_view name = whole;
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.starts_with("_INTERNAL_") && name.find("::") != std::string_view::npos)
    name.remove_prefix(name.find("::") + 2);  // what nvcc puts before a name of one file
  for (int depth = name.ends_with(')') ? 0 : -1; depth >= 0 && !name.empty();) {
    depth += name.back() == ')' ? 1 : name.back() == '(' ? -1 : 0;
    name.remove_suffix(1);
    if (depth == 0) break;
  }
  // Thrust's run to a thousand characters.
  if (name.size() > kLongestName && name.find('<') != std::string_view::npos)
    return std::string(name.substr(0, name.find('<'))) + "<...>";
  return std::string(name);
}

std::string source_name(std::string_view linked) {
  const std::string whole = demangled(std::string(linked));
  return whole.ends_with('>') ? whole : whole.substr(whole.rfind(':') + 1);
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
