#pragma once

#include "emulator/runtimes/cuda/common.hpp"
#include "emulator/runtimes/host/launches.hpp"

namespace kcts::emu::cuda {

/// The runtime's attributes are laid out as the driver's. The others are hints, or let a kernel
/// start early, which it need not do.
inline LaunchShape with_attributes(LaunchShape shape, const CUlaunchAttribute* attributes,
                                   size_t count) {
  expect(attributes != nullptr || count == 0);
  constexpr int kCompletionEvent = 12;
  constexpr int kUpdatableNode = 13;
  for (const CUlaunchAttribute& attribute : std::span(attributes, count)) {
    const int id = attribute.id;
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      shape.is_cooperative = attribute.value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto [x, y, z] = attribute.value.clusterDim;
      shape.cluster = (x | y | z) == 0 ? std::nullopt : std::optional(Dim3{x, y, z});
    }
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || id == kCompletionEvent ||
        id == kUpdatableNode)
      lack("the launch attribute " + std::to_string(id));
  }
  return shape;
}

}  // namespace kcts::emu::cuda
