// Finds the largest launches that really run, and what happens to one that is larger.
#include <fmt/core.h>

#include <bit>

#include "runners/engine/probe/experiment.hpp"

namespace kcts::probe {
namespace {

class Search {
 public:
  Search(Device& device, Findings& findings) : device_(device), findings_(findings) {}

  /// The largest size up to `most` at which the experiment runs whole. Refusals cost nothing, but
  /// a launch of 2^31 blocks takes seconds. So it comes down through the likely limits, which are
  /// powers of two or one less, and bisects only if it is neither.
  template <class Make>
  int64_t largest(const std::string& what, int64_t most, Make make) {
    int64_t bad = most + 1;
    int64_t good = most;
    while (good > 0 && problem_with(make(good))) {
      bad = good;
      good = std::has_single_bit<uint64_t>(good)
                 ? good - 1
                 : static_cast<int64_t>(std::bit_floor<uint64_t>(good));
    }
    for (int64_t size = good + 1; size < bad; size = (good + bad + 1) / 2) {
      (problem_with(make(size)) ? bad : good) = size;
    }
    if (good < most) {
      findings_.notes.push_back(
          fmt::format("{} of {}: {}", what, good + 1,
                      problem_with(make(good + 1)).value_or("it ran this time")));
    }
    return good;
  }

 private:
  std::optional<std::string> problem_with(const Experiment& experiment) {
    uint32_t reached = 0;
    if (const auto refusal =
            experiment.run(device_, std::as_writable_bytes(std::span(&reached, 1))))
      return "refused: " + *refusal;
    if (reached != 1) return "ACCEPTED WITH NO ERROR, but it did not run whole";
    return std::nullopt;
  }

  Device& device_;
  Findings& findings_;
};

Triple along(size_t axis, int64_t size) {
  Triple sizes = {1, 1, 1};
  sizes.at(axis) = size;
  return sizes;
}

}  // namespace

void measure_limits(Device& device, Findings& findings) {
  constexpr int64_t kMostKib = 1024;
  constexpr int64_t kMostThreads = 4096;
  Search search(device, findings);
  Architecture& arch = findings.arch;
  // A kernel that has opted in stays so, which makes this the order.
  for (const bool opt_in : {false, true}) {
    (opt_in ? arch.shared_bytes : arch.shared_bytes_without_opt_in) =
        1024 * search.largest(opt_in ? "shared KiB" : "shared KiB, without opting in,", kMostKib,
                              [&](int64_t kib) {
                                return Experiment{.kernel = Kernel::reach,
                                                  .shared_bytes = 1024 * kib,
                                                  .opt_in = opt_in};
                              });
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    arch.max_block.at(axis) = search.largest("block." + name, kMostThreads, [&](int64_t size) {
      return Experiment{.kernel = Kernel::reach, .block = along(axis, size)};
    });
    arch.max_grid.at(axis) = search.largest("grid." + name, UINT32_MAX, [&](int64_t size) {
      return Experiment{.kernel = Kernel::reach, .grid = along(axis, size)};
    });
  }
  arch.max_block_threads =
      32 * search.largest("blocks of 32 x n threads, with n", kMostThreads / 32, [](int64_t size) {
        return Experiment{.kernel = Kernel::reach, .block = {32, size, 1}};
      });
  // Some runtimes count a dimension's threads in 32 bits. Far more would take minutes to launch.
  const int64_t threads = arch.max_block[0];
  const int64_t most = std::min(arch.max_grid[0], (int64_t{1} << 33) / threads);
  const int64_t blocks =
      search.largest(fmt::format("blocks of {} threads, grid.x", threads), most, [&](int64_t size) {
        return Experiment{
            .kernel = Kernel::reach, .grid = along(0, size), .block = along(0, threads)};
      });
  if (blocks < most) arch.max_threads_per_dimension = (blocks + 1) * threads - 1;
}

}  // namespace kcts::probe
