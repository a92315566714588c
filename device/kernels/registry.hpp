#pragma once

#include <kcts/plugin.h>

namespace kcts {

using BuiltinOp = kcts_status (*)(const kcts_call*);

/// `fault` is empty for the correct kernels.
bool register_builtin(const char* fault, const char* op, BuiltinOp run);

/// Notes a kernel that a launcher of the correct kernels uses, for `kcts list kernels`.
bool register_kernel(const char* fault, const char* name, size_t argument_bytes);

/// The correct kernels, as built for real GPUs.
const kcts_image* builtin_images();

}  // namespace kcts
