// Any bytes are refused, or give a module whose kernels are each described or refused.
#include "emulator/amdgpu/object/load.hpp"
#include "support/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    const auto module =
        kcts::emu::amdgpu::load(std::as_bytes(std::span(data, size)), "gfx942", "input");
    for (const std::string& name : module->kernel_names()) module->find_kernel(name);
  } catch (const kcts::InputError&) {
    return 0;
  } catch (const kcts::emu::NoCodeForChip&) {
    return 0;
  }
  return 0;
}
