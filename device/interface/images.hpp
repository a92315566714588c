// The suite's kernels as they were compiled for real GPUs. The build generates these functions.
#pragma once

#include <kcts/plugin.h>

namespace kcts {

/// The portable and tuned kernels, and those of the probe.
const kcts_image* builtin_images();
/// Those of device/kernels/hopper. The list is empty unless the build is for sm_90.
const kcts_image* hopper_images();

}  // namespace kcts
