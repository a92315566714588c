#pragma once

#include <kcts/plugin.h>

namespace kcts {

/// Which build of the kernels a call launches.
struct KernelSet {
  const char* fault = "";    // whose patched kernels take the place of the correct ones
  bool is_compiled = false;  // the emulator too gets a GPU's code, and not the source
  const kcts_image* fault_images = nullptr;
};

}  // namespace kcts
