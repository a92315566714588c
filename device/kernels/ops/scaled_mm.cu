#include "device/kernels/scaled_product.cuh"

namespace kcts::kernels::scaled_mm {

KCTS_KERNEL void scaled_mm_kernel(const ScaledProduct args) { multiply_scaled(args); }
KCTS_EXPORT(scaled_mm_kernel);

}  // namespace kcts::kernels::scaled_mm
