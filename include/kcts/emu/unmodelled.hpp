// Stands in for headers that kernels often include and do not use. Using them stops the build.
#pragma once

namespace cooperative_groups {}

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
#define KCTS_NO_GROUPS _Pragma("GCC error \"the kcts emulator does not model cooperative groups\"")
#define this_thread_block KCTS_NO_GROUPS
#define this_grid KCTS_NO_GROUPS
#define coalesced_threads KCTS_NO_GROUPS
#define curand_init _Pragma("GCC error \"the kcts emulator does not model cuRAND\"")
// NOLINTEND(readability-identifier-naming)
