#include "emulator/waves/launch_checks.hpp"

#include <fmt/core.h>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

constexpr uint64_t kMostClusterBlocks = 16;

bool is_same(Dim3 a, Dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

/// What is wrong; empty if nothing is.
std::string mismatch(const CompiledLaunch& launch, Dim3 cluster) {
  const CompiledKernel& kernel = *launch.kernel;
  if (launch.arguments.size() < kernel.parameter_bytes) {
    return fmt::format("the arguments take {} bytes; the kernel's parameters take {}",
                       launch.arguments.size(), kernel.parameter_bytes);
  }
  if (kernel.required_block && !is_same(*kernel.required_block, launch.block))
    return "the kernel requires blocks of " + to_string(*kernel.required_block);
  if (kernel.required_cluster && !is_same(*kernel.required_cluster, cluster))
    return "the kernel requires clusters of " + to_string(*kernel.required_cluster);
  const uint64_t most =
      kernel.most_cluster_blocks > 0 ? kernel.most_cluster_blocks : kMostClusterBlocks;
  if (volume_of(cluster) == 0 || volume_of(cluster) > std::min(most, kMostClusterBlocks))
    return fmt::format("a cluster is {}, but must have 1 to {} blocks", to_string(cluster), most);
  if (launch.grid.x % cluster.x != 0 || launch.grid.y % cluster.y != 0 ||
      launch.grid.z % cluster.z != 0) {
    return "the grid is not a multiple of its clusters of " + to_string(cluster);
  }
  return {};
}

}  // namespace

void check_against_kernel(WaveExecutor& executor) {
  Machine& machine = executor.machine;
  const CompiledKernel& kernel = *executor.launch->kernel;
  executor.observers.tell([&](auto& each) {
    each.on_kernel(machine, &kernel, kernel.most_threads, kernel.shared_bytes);
  });
  if (machine.stopped) return;
  if (const std::string why = mismatch(*executor.launch, executor.cluster_size); !why.empty())
    return LimitCheck::refuse_launch(machine, Kind::launch_limit, why);
  if (machine.defect != nullptr) {
    LimitCheck::refuse_launch(machine, Kind::not_modelled,
                              "the emulator does not model a chip's defect in compiled code");
  } else if (kernel.code->shared_layout.dynamic_offset + machine.launch.shared_bytes >
             SharedMemory::kWindowBytes) {
    LimitCheck::refuse_launch(machine, Kind::not_modelled,
                              "the emulator does not model so much shared memory");
  }
}

}  // namespace kcts::emu
