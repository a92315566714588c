#pragma once

#include <kcts/plugin.h>

namespace kcts {

using BuiltinOp = kcts_status (*)(const kcts_call*);

inline constexpr const char* kTuned = "(tuned)";

/// `variant` is a fault's name, or kTuned, or empty for the correct portable kernels.
bool register_builtin(const char* variant, const char* op, BuiltinOp run);

/// Notes a kernel that a launcher of the correct kernels uses, for `kcts list kernels`.
bool register_kernel(const char* fault, const char* name, size_t argument_bytes);

/// The correct kernels, as built for real GPUs.
const kcts_image* builtin_images();
/// Those of device/hopper, in a build that has them.
const kcts_image* hopper_images();

}  // namespace kcts
