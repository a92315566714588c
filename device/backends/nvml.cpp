#include "device/backends/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace kcts::nvml {
namespace {

/// Declared by their use, as not every toolkit comes with nvml.h. Each gives 0 for success.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

template <class... Arguments>
std::string text_from(const char* name, Arguments... arguments) {
  std::array<char, 96> text{};
  return call(name, arguments..., text.data(), unsigned{text.size() - 1}) ? text.data() : "";
}

}  // namespace

Versions versions_of(const char* pci_bus_id) {
  if (!call("nvmlInit_v2")) return {};
  Versions versions{text_from("nvmlSystemGetDriverVersion"), ""};
  void* device = nullptr;
  if (call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id, &device))
    versions.vbios = text_from("nvmlDeviceGetVbiosVersion", device);
  call("nvmlShutdown");
  return versions;
}

}  // namespace kcts::nvml
