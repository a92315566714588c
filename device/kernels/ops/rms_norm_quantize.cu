#include "device/interface/ops/rms_norm_quantize.hpp"
#include "device/kernels/quantizer.cuh"

namespace kcts::kernels::rms_norm_quantize {

struct NormedRow {
  const Args& args;
  int64_t row;
  float factor = 0;

  /// All the threads of a block make it together.
  __device__ NormedRow(const Args& args, int64_t row) : args(args), row(row) {
    float squares = 0;
    for (int64_t col = threadIdx.x; col < args.x.cols; col += blockDim.x) {
      const float value = sum(col);
      if (args.residual.bytes != 0) store(args.residual_out, row, col, value);
      squares += value * value;
    }
    const float mean = __fdiv_rn(sum_over_block(squares), static_cast<float>(args.x.cols));
    factor = inverse_of(sqrtf(mean + args.epsilon));
  }

  [[nodiscard]] __device__ float sum(int64_t col) const {
    const float x = load(args.x, row, col);
    return args.residual.bytes != 0 ? x + load(args.residual, row, col) : x;
  }

  /// Rounded before the weight, as in vLLM.
  __device__ float operator()(int64_t col) const {
    const float normed = to_float(args.x.type, from_float(args.x.type, sum(col) * factor));
    return normed * load(args.weight, 0, col);
  }
};

/// A block takes each row, or the whole tensor if that has one scale.
KCTS_KERNEL void rms_norm_quantize_kernel(const Args args) {
  const Quantizer& z = args.quantizer;
  for (int64_t down = blockIdx.x; down < z.down; down += gridDim.x) {
    if (!z.in_strips) {
      quantize_box(z, down, 0, [&](int64_t row) { return NormedRow(args, row); });
      continue;
    }
    const NormedRow normed(args, down);
    for (int64_t i = threadIdx.x / kStripLanes; i < z.across; i += blockDim.x / kStripLanes)
      quantize_strip(z, down, i, [&](int64_t) { return normed; });
  }
}
KCTS_EXPORT(rms_norm_quantize_kernel);

}  // namespace kcts::kernels::rms_norm_quantize
