#include "arch/launch_limits.hpp"

#include <fmt/core.h>

namespace kcts {

std::optional<Finding> exceeded_launch_limit(const Architecture& arch,
                                             const std::array<int64_t, 3>& grid,
                                             const std::array<int64_t, 3>& block) {
  const auto broken = [&](Kind kind, const std::string& what, auto value, int64_t limit) {
    return Finding{kind, fmt::format("{} is {}; {} allows 1 to {}", what, value, arch.name, limit)};
  };
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    if (block[axis] < 1 || block[axis] > arch.max_block[axis]) {
      return broken(Kind::launch_limit, "block." + name, block[axis], arch.max_block[axis]);
    }
    if (grid[axis] < 1 || grid[axis] > arch.max_grid[axis]) {
      return broken(Kind::launch_limit, "grid." + name, grid[axis], arch.max_grid[axis]);
    }
    if (grid[axis] * block[axis] > arch.max_threads_per_dimension) {
      return broken(Kind::launch_limit, "grid x block in " + name, grid[axis] * block[axis],
                    arch.max_threads_per_dimension);
    }
  }
  const int64_t block_threads = block[0] * block[1] * block[2];
  if (block_threads > arch.max_block_threads) {
    return broken(Kind::launch_limit, "threads a block", block_threads, arch.max_block_threads);
  }
  const auto total = static_cast<__int128_t>(block_threads) * grid[0] * grid[1] * grid[2];
  if (arch.max_total_threads != Architecture::kNoLimit && total > arch.max_total_threads) {
    return broken(Kind::total_threads, "the total of threads", total, arch.max_total_threads);
  }
  return std::nullopt;
}

}  // namespace kcts
