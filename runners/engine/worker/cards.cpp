#include "runners/engine/worker/cards.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "device/backends/device.hpp"
#include "support/loaded_libraries.hpp"
#include "support/registry.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

/// Slurm says NoDevFiles to a job that has asked for no GPU.
bool hides_all(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr &&
         std::ranges::count(std::vector<std::string_view>{"", "-1", "NoDevFiles"}, value) != 0;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> paths(fs::directory_iterator(folder, ignored), {});
  std::ranges::sort(paths);
  return paths;
}

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

std::optional<std::string> sign_of_nvidia() {
  for (const fs::path& node : entries_of("/dev")) {
    if (matches_glob("nvidia[0-9]*", node.filename())) return node.string() + " exists";
  }
  // When the kernel's half of the driver is gone, as after an upgrade, only the bus shows the card.
  // A container sees the bus too, so a card that a driver holds is not counted.
  if (std::ranges::none_of(loaded_libraries(),
                           [](auto& path) { return matches_glob("*/libcuda.so*", path); }))
    return std::nullopt;
  for (const fs::path& device : entries_of("/sys/bus/pci/devices")) {
    std::error_code ignored;
    const fs::path driver = fs::read_symlink(device / "driver", ignored).filename();
    if (first_word(device / "vendor") == "0x10de" &&
        first_word(device / "class").starts_with("0x03") && (driver.empty() || driver == "nouveau"))
      return "NVIDIA's kernel module is not loaded for the card at " + device.filename().string();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> sign_of_card(const std::string& kind) {
  if (hides_all("CUDA_VISIBLE_DEVICES")) return std::nullopt;  // HIP heeds it too
  if (kind == "cuda") return sign_of_nvidia();
  if (hides_all("HIP_VISIBLE_DEVICES") || hides_all("ROCR_VISIBLE_DEVICES")) return std::nullopt;
  std::error_code ignored;
  return fs::exists("/dev/kfd", ignored) ? std::optional("/dev/kfd exists") : std::nullopt;
}

bool is_absent_gpu(const Target& target) {
  if (target.capacity() != Capacity::gpu) return false;
  try {
    const GpuBackend* backend = registry<GpuBackend>().find(target.kind);
    const int count = backend == nullptr ? 0 : backend->count();
    return count > 0 ? target.index >= count : !sign_of_card(target.kind);
  } catch (const RunError&) {
    return false;
  }
}

}  // namespace kcts
