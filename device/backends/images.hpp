// Lists of compiled kernels, which end with an entry of nulls.
#pragma once

#include <kcts/plugin.h>

#include "arch/architectures.hpp"

namespace kcts {

/// What a list calls the image for this architecture.
inline std::string image_name(const Architecture& arch) {
  return arch.vendor == "nvidia" ? "cuda" : arch.name;
}

/// Null if there is none, or no list.
inline const void* image_in(const kcts_image* images, std::string_view name) {
  for (; images != nullptr && images->arch != nullptr; ++images) {
    if (images->arch == name) return images->data;
  }
  return nullptr;
}

}  // namespace kcts
