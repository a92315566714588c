// Any text is refused with InputError, or gives a module whose kernels are each decoded or refused.
#include "emulator/ptx/load.hpp"
#include "support/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    const auto module = kcts::emu::ptx::load({data, data + size}, "input");
    for (const std::string& name : module->kernel_names()) module->find_kernel(name);
  } catch (const kcts::InputError&) {
    return 0;
  }
  return 0;
}
