// How the stand-ins act for PyTorch and Triton. framework.cpp has the C functions that Python
// calls.
#pragma once

#include <string>

namespace kcts::emu::host {

struct Framework {
  /// A fault is the error of its own launch, and does not stick. So a traceback shows the launch,
  /// a tensor's destructor can free its memory, and the next test has a working GPU.
  bool has_blocking_launches = false;
  /// For memory, streams and events. ROCm's PyTorch also calls its device "cuda".
  bool cuda_serves_amd = false;
  /// What is allocated meanwhile outlives its free, as a graph that is being captured may use it.
  bool keeps_allocations = false;
  /// The most device memory in use since Python last reset this.
  size_t most_used_bytes = 0;
  /// Why the latest launch failed. Empty if it did not.
  std::string launch_fault;
};

Framework& framework();

}  // namespace kcts::emu::host
