#include "device/kernels/quantizer.cuh"

namespace kcts::kernels::silu_mul_quantize {

/// Experts lie along y. Without `counts` there is one.
KCTS_KERNEL void silu_mul_quantize_kernel(const View all, const View counts,
                                          const Quantizer whole) {
  for (int64_t expert = blockIdx.y; expert < all.batches; expert += gridDim.y) {
    const View x = batch_of(all, expert);
    Quantizer z = whole;
    z.q = batch_of(z.q, expert);
    z.scale_inv = batch_of(z.scale_inv, expert);
    if (counts.bytes != 0) z.down = load_index(counts, expert);
    quantize_groups(z, [&](int64_t row) {
      return [&x, row](int64_t col) {
        const float gate = load(x, row, col);
        return __fdiv_rn(gate, 1 + expf(-gate)) * load(x, row, x.cols / 2 + col);
      };
    });
  }
}
KCTS_EXPORT(silu_mul_quantize_kernel);

}  // namespace kcts::kernels::silu_mul_quantize
