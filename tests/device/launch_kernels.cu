#include "device/kernels/common.cuh"

namespace kcts::kernels::tests {

/// Each parameter needs padding before it, or none, in a different way.
KCTS_KERNEL void copy_arguments_kernel(const uint8_t byte, const View out, const int16_t half,
                                       const uint8_t other, const float real) {
  const float values[] = {float(byte), float(half), float(other), real};
  store(out, 0, threadIdx.x, values[threadIdx.x]);
}
KCTS_EXPORT(copy_arguments_kernel);

}  // namespace kcts::kernels::tests
