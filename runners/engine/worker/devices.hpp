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

}  // namespace kcts
