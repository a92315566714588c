// Tensors with more axes than a View has.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

constexpr int kMostAxes = 8;

/// Strides count elements.
struct Axes {
  int64_t count;
  int64_t sizes[kMostAxes];
  int64_t strides[kMostAxes];
};

KCTS_INLINE int64_t size_of(const Axes& axes) {
  int64_t size = 1;
  for (int64_t axis = 0; axis < axes.count; ++axis) size *= axes.sizes[axis];
  return size;
}

/// Where element `i`, in row-major order, lies.
KCTS_INLINE int64_t position_of(const Axes& axes, int64_t i) {
  int64_t position = 0;
  for (int64_t axis = axes.count; axis-- > 0; i /= axes.sizes[axis])
    position += i % axes.sizes[axis] * axes.strides[axis];
  return position;
}

/// Copies elements between `tensor`, which lies as `axes` say, and `packed`. Both are vectors of
/// stride 1.
struct Packing {
  View tensor;
  Axes axes;
  View packed;
  bool unpacks;
};

}  // namespace kcts::kernels
