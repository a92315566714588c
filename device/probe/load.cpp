#include "device/probe/load.hpp"

#include "device/interface/images.hpp"
#include "device/interface/kernel_table.hpp"

namespace kcts::probe {

kcts::Kernel load(Device& device, Kernel kernel) {
  // In the order of Kernel.
  constexpr std::array kNames = {"probe_facts_kernel", "probe_reach_kernel", "probe_fp8_dot_kernel",
                                 "probe_f16_dot_kernel", "hopper_probe_kernel"};
  const char* name = kNames.at(static_cast<size_t>(kernel));
  const Code code = kernel == Kernel::wgmma_dot
                        ? Code{hopper_images()}
                        : Code{builtin_images(), exported_kernels().at(name).entry};
  return device.find_kernel(device.load(code), name);
}

bool has_wgmma_kernel() { return hopper_images()->arch != nullptr; }

}  // namespace kcts::probe
