#pragma once

#include "device/kernels/common.cuh"

/// Limits the registers of a kernel with blocks of kBlock, so that this many share a
/// multiprocessor.
#ifdef __CUDACC__
#define KCTS_BLOCKS_AT_ONCE(count) __launch_bounds__(kBlock, count)
#else
#define KCTS_BLOCKS_AT_ONCE(count)
#endif
