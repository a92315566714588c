#pragma once

#include "device/backends/device.hpp"
#include "device/probe/probe.hpp"

namespace kcts::probe {

/// Throws Unsupported if the kernel was not built for the device.
kcts::Kernel load(Device& device, Kernel kernel);

/// Whether this build has Kernel::wgmma_dot.
bool has_wgmma_kernel();

}  // namespace kcts::probe
