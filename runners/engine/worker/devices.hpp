#pragma once

#include "device/backends/device.hpp"
#include "runners/engine/target.hpp"

namespace kcts {

std::unique_ptr<Device> open_device(const Target& target, const Architectures& architectures);

/// The GPUs in this machine. This is what loads their drivers. Throws RunError if a driver is
/// broken, or if there is a card but no way to use it: only a machine with no GPU gives none.
std::vector<Target> present_gpus();

/// The named targets, each once. With no names: the GPUs, or else the two default emulated ones.
std::vector<Target> choose_targets(const std::vector<std::string>& names,
                                   const Architectures& architectures);

inline const std::vector<std::string> kDefaultEmulatedTargets = {"emu:gfx942", "emu:sm_90"};

/// Whether the build has the suite's kernels as a GPU of this architecture would get them.
bool has_compiled_kernels(const Architecture& arch);
/// Those of the default emulated targets that it has them for; all, if it has none.
std::vector<std::string> default_compiled_targets(const Architectures& architectures);

}  // namespace kcts
