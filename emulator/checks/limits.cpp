#include "emulator/checks/limits.hpp"

#include <fmt/core.h>
#include <unwind.h>

#include "arch/launch_limits.hpp"
#include "emulator/fibers.hpp"
#include "emulator/source_lines.hpp"

namespace kcts::emu {
namespace {

void refuse_launch(Execution& run, Kind kind, const std::string& what) {
  const Launch& launch = run.launch;
  run.fail(kind, what,
           fmt::format("{}, grid {}, block {}", source_line(launch.site.file, launch.site.line),
                       to_string(launch.grid), to_string(launch.block)));
}

}  // namespace

/// What is wrong with the shared memory that is known so far; empty if nothing is.
std::string LimitCheck::shared_excess(const Execution& run) const {
  const auto dynamic_bytes =
      static_cast<int64_t>(std::min<size_t>(run.launch.shared_bytes, INT64_MAX / 2));
  const int64_t total = static_bytes_ + dynamic_bytes;
  const int64_t by_default = run.arch.shared_bytes_without_opt_in;
  if (total > run.arch.shared_bytes) {
    return fmt::format("a block needs {} bytes of shared memory; {} has {}", total, run.arch.name,
                       run.arch.shared_bytes);
  }
  if (static_bytes_ > by_default) {
    return fmt::format("a block has {} bytes of static shared memory; {} allows {}", static_bytes_,
                       run.arch.name, by_default);
  }
  if (run.launch.opted_in || by_default == Architecture::kNoLimit) return {};
  if (opt_in_ && dynamic_bytes > *opt_in_) {
    return fmt::format("a block needs {} bytes of dynamic shared memory; the kernel opted in to {}",
                       dynamic_bytes, *opt_in_);
  }
  if (opt_in_ || total <= by_default) return {};
  return fmt::format(
      "a block needs {} bytes of shared memory; {} gives {} unless the kernel opts in", total,
      run.arch.name, by_default);
}

void LimitCheck::on_launch(Execution& run) {
  variables_.clear();
  static_bytes_ = 0;
  opt_in_ = run.arch.shared_bytes;  // the most that it can be, until the kernel is known
  const Launch& launch = run.launch;
  if (const auto excess =
          exceeded_launch_limit(run.arch, {launch.grid.x, launch.grid.y, launch.grid.z},
                                {launch.block.x, launch.block.y, launch.block.z})) {
    refuse_launch(run, excess->kind, excess->evidence);
  } else if (const std::string shared = shared_excess(run); !shared.empty()) {
    refuse_launch(run, Kind::shared_limit, shared);
  } else if (launch.args_bytes > Fibers::kArgumentBytes) {
    refuse_launch(
        run, Kind::launch_limit,
        fmt::format("the arguments take {} bytes, more than any GPU allows", launch.args_bytes));
  }
}

void LimitCheck::on_kernel(Execution& run, const void* pc, int64_t most_threads) {
  if (most_threads > 0 && run.threads > most_threads) {
    refuse_launch(run, Kind::launch_limit,
                  fmt::format("a block has {} threads; the kernel's __launch_bounds__ allow {}",
                              run.threads, most_threads));
  }
  const auto asked = opt_ins.empty()
                         ? opt_ins.end()
                         : opt_ins.find(_Unwind_FindEnclosingFunction(const_cast<void*>(pc)));
  opt_in_ = asked == opt_ins.end() ? std::nullopt : std::optional(asked->second);
  if (const std::string shared = shared_excess(run); !shared.empty())
    refuse_launch(run, Kind::shared_limit, shared);
}

// A `__shared__` variable counts from its first use: until then it is not known to be the kernel's.
void LimitCheck::on_page(Execution& run, const Access& access) {
  const Region& region = *access.page->region;
  if (region.space != Region::Space::shared || region.start() == dynamic_shared()) return;
  if (!variables_.insert(&region).second) return;
  static_bytes_ += static_cast<int64_t>(region.bytes());
  const std::string excess = shared_excess(run);
  if (!excess.empty()) run.fail(Kind::shared_limit, excess, run.place(access.pc));
}

}  // namespace kcts::emu
