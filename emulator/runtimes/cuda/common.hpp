// What the stand-ins for CUDA's driver and runtime share.
#pragma once

#include <cuda.h>

#include "emulator/runtimes/cuda/errors.hpp"
#include "emulator/runtimes/host/calls.hpp"

namespace kcts::emu::cuda {

using namespace host;

/// The release whose interface the stand-ins follow.
inline constexpr int kDriverVersion = 13000;

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline CUdeviceptr number(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace kcts::emu::cuda
