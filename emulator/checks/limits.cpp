#include "emulator/checks/limits.hpp"

#include <fmt/core.h>

#include "arch/launch_limits.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu {

void LimitCheck::refuse_launch(Machine& machine, Kind kind, const std::string& what) {
  const Launch& launch = machine.launch;
  machine.fail(kind, what,
               fmt::format("{}, grid {}, block {}", source_line(launch.site.file, launch.site.line),
                           to_string(launch.grid), to_string(launch.block)));
}

/// What is wrong with the shared memory that is known so far; empty if nothing is.
std::string LimitCheck::shared_excess(const Machine& machine) const {
  const auto dynamic_bytes =
      static_cast<int64_t>(std::min<size_t>(machine.launch.shared_bytes, INT64_MAX / 2));
  const int64_t total = static_bytes_ + dynamic_bytes;
  const int64_t by_default = machine.arch.shared_bytes_without_opt_in;
  if (total > machine.arch.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory; {} has {}", total,
                       machine.arch.name, machine.arch.shared_bytes);
  }
  if (static_bytes_ > by_default) {
    return fmt::format("a block has {} bytes of static shared memory; {} allows {}", static_bytes_,
                       machine.arch.name, by_default);
  }
  if (machine.launch.opted_in || by_default == Architecture::kNoLimit) return {};
  if (opt_in_ && dynamic_bytes > *opt_in_) {
    return fmt::format("a block needs {} bytes of dynamic shared memory; the kernel opted in to {}",
                       dynamic_bytes, *opt_in_);
  }
  if (opt_in_ || total <= by_default) return {};
  return fmt::format(
      "a block needs {} bytes of shared memory; {} gives {} unless the kernel opts in", total,
      machine.arch.name, by_default);
}

void LimitCheck::on_launch(Machine& machine) {
  variables_.clear();
  static_bytes_ = 0;
  opt_in_ = machine.arch.shared_bytes;  // the most that it can be, until the kernel is known
  const Launch& launch = machine.launch;
  if (const auto excess =
          exceeded_launch_limit(machine.arch, {launch.grid.x, launch.grid.y, launch.grid.z},
                                {launch.block.x, launch.block.y, launch.block.z})) {
    refuse_launch(machine, excess->kind, excess->evidence);
  } else if (const std::string shared = shared_excess(machine); !shared.empty()) {
    refuse_launch(machine, Kind::shared_limit, shared);
  } else if (launch.args_bytes > kMostArgumentBytes) {
    refuse_launch(
        machine, Kind::launch_limit,
        fmt::format("the arguments take {} bytes, more than any GPU allows", launch.args_bytes));
  }
}

void LimitCheck::on_kernel(Machine& machine, const void* kernel, int64_t most_threads,
                           int64_t shared_bytes) {
  static_bytes_ += shared_bytes;
  if (most_threads > 0 && machine.threads > most_threads) {
    refuse_launch(machine, Kind::launch_limit,
                  fmt::format("a block has {} threads; the kernel's __launch_bounds__ allow {}",
                              machine.threads, most_threads));
  }
  const auto asked = machine.shared_opt_ins.find(kernel);
  opt_in_ = asked == machine.shared_opt_ins.end() ? std::nullopt : std::optional(asked->second);
  if (const std::string shared = shared_excess(machine); !shared.empty())
    refuse_launch(machine, Kind::shared_limit, shared);
}

// A `__shared__` variable counts from its first use: until then it is not known to be the kernel's.
void LimitCheck::on_page(Machine& machine, const Access& access) {
  const Region& region = *access.page->region;
  if (region.space != Region::Space::shared || region.is_sized_by_launch) return;
  if (!variables_.insert(&region).second) return;
  static_bytes_ += static_cast<int64_t>(region.bytes());
  const std::string excess = shared_excess(machine);
  if (!excess.empty()) machine.fail(Kind::shared_limit, excess, machine.place(access.pc));
}

}  // namespace kcts::emu
