#include "runners/engine/probe/experiment.hpp"

#include <algorithm>

#include "device/probe/load.hpp"
#include "support/error.hpp"

namespace kcts::probe {

std::optional<std::string> Experiment::run(Device& device, std::span<std::byte> data) const {
  device.begin_case(0, kernel == Kernel::reach ? Scale::large
                                               : Scale::small);  // the emulator samples those grids
  const auto filler = [data](size_t offset, std::span<std::byte> to) {
    std::copy_n(&data[offset], to.size(), to.begin());
  };
  const auto memory = device.allocate({"the probe's data", data.size(), {0, data.size()}, filler});
  Args args{memory->address(), {}, {}, static_cast<uint32_t>(shared_bytes / 4)};
  const kcts_argument argument = {&args, sizeof args, alignof(Args)};
  Launch launch{load(device, kernel), {},       {},      static_cast<size_t>(shared_bytes),
                {&argument, 1},       __FILE__, __LINE__};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    launch.grid[axis] = static_cast<uint32_t>(grid[axis]);
    launch.block[axis] = static_cast<uint32_t>(block[axis]);
    args.last_block[axis] = launch.grid[axis] - 1;
    args.last_thread[axis] = launch.block[axis] - 1;
  }
  if (auto refusal = device.try_launch(launch, opt_in)) return refusal;
  const std::vector<Finding> findings = device.finish();
  if (!findings.empty())
    throw RunError(fmt::format("{} failed: {}", launch.kernel.name, findings[0].evidence));
  const std::span<const std::byte> result = memory->read({0, data.size()});
  std::copy(result.begin(), result.end(), data.begin());
  return std::nullopt;
}

void Experiment::require_run(Device& device, std::span<std::byte> data) const {
  if (const auto refusal = run(device, data)) throw RunError("a probe could not run: " + *refusal);
}

}  // namespace kcts::probe
