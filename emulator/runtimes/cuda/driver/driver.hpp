// The stand-in for libcuda.so.1. It has one device, and a context is always current.
#pragma once

#include "emulator/runtimes/cuda/common.hpp"

namespace kcts::emu::cuda {

CUresult call(Body body, Needs needs = Needs::working_device,
              const char* function = __builtin_FUNCTION(),
              const void* return_address = __builtin_return_address(0));

/// The context that stands for all of them.
CUcontext primary_context();

/// Of the compiler's options, only its logs matter.
void write_logs(unsigned count, const CUjit_option* options, void** values,
                const std::string& error);

/// The symbol that a function's name has meant since a release.
struct EntryPoint {
  const char* function;
  int since;
  const char* symbol;
};

/// From the toolkit's headers. A function's entries are in the order of their releases.
std::span<const EntryPoint> entry_points();

}  // namespace kcts::emu::cuda
