// The launchers, offered as a plug-in like any other.
#pragma once

#include "device/launchers/kernel_set.hpp"

namespace kcts {

/// The tuned kernels where they suit the call, and the portable ones elsewhere.
const kcts_plugin* builtin_plugin();
const kcts_plugin* portable_plugin();
/// As `builtin`, but the emulator runs the code that a GPU would.
const kcts_plugin* compiled_plugin();

/// Runs a call with a fault's patched launcher and kernels, and the correct ones where it has none.
kcts_status run_with_fault(const KernelSet& kernels, const kcts_call* call);

}  // namespace kcts
