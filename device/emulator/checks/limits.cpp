#include "device/emulator/checks/limits.hpp"

#include <fmt/core.h>

#include "device/emulator/source_lines.hpp"
#include "device/launch_limits.hpp"

namespace kcts::emu {
namespace {

/// What is wrong with this much shared memory; empty if nothing is.
std::string shared_excess(const Execution& run, int64_t static_bytes) {
  const auto total = static_bytes + static_cast<int64_t>(run.launch.shared_bytes);
  const int64_t by_default = run.arch.shared_bytes_without_opt_in;
  if (total > run.arch.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory; {} has {}", total, run.arch.name,
                       run.arch.shared_bytes);
  }
  if (static_bytes > by_default) {
    return fmt::format("a block has {} bytes of static shared memory; {} allows {}", static_bytes,
                       run.arch.name, by_default);
  }
  if (total <= by_default || run.launch.opted_in) return {};
  return fmt::format(
      "a block needs {} bytes of shared memory; {} gives {} unless the kernel opts in", total,
      run.arch.name, by_default);
}

}  // namespace

void LimitCheck::on_launch(Execution& run) {
  variables_.clear();
  static_bytes_ = 0;
  const Launch& launch = run.launch;
  std::optional<Finding> excess =
      exceeded_launch_limit(run.arch, {launch.grid.x, launch.grid.y, launch.grid.z},
                            {launch.block.x, launch.block.y, launch.block.z});
  if (const std::string shared = shared_excess(run, 0); !excess && !shared.empty()) {
    excess = {Kind::shared_limit, shared};
  }
  if (!excess) return;
  run.fail(excess->kind, excess->evidence,
           fmt::format("{}, grid {}, block {}", source_line(launch.site.file, launch.site.line),
                       to_string(launch.grid), to_string(launch.block)));
}

// A `__shared__` variable counts from its first use: until then it is not known to be the kernel's.
void LimitCheck::on_page(Execution& run, const Access& access) {
  const Region& region = *access.page->region;
  if (region.space != Region::Space::shared || region.start() == dynamic_shared()) return;
  if (!variables_.insert(&region).second) return;
  static_bytes_ += static_cast<int64_t>(region.bytes());
  const std::string excess = shared_excess(run, static_bytes_);
  if (!excess.empty()) run.fail(Kind::shared_limit, excess, run.place(access.pc));
}

}  // namespace kcts::emu
