#include "emulator/waves/launch_checks.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

constexpr uint64_t kMostClusterBlocks = 16;
constexpr size_t kLongestName = 200;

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

std::string readable_name(const std::string& linked) {
  if (!linked.starts_with("_Z")) return linked;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(linked.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return linked;
  std::string_view name = demangled.get();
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

}  // namespace kcts::emu
