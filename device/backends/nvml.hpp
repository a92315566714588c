// What only NVIDIA's management library knows. A container may lack it.
#pragma once

#include <string>

namespace kcts::nvml {

/// Each is empty if it is not known.
struct Versions {
  std::string driver;
  std::string vbios;
};

Versions versions_of(const char* pci_bus_id);

}  // namespace kcts::nvml
