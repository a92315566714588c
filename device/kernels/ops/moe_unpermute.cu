#include "device/kernels/octets.cuh"

namespace kcts::kernels::moe_unpermute {

static __device__ inline float rounded(Type type, float value) {
  return to_float(type, from_float(type, value));
}

/// A thread adds up eight elements of a token, in f32.
KCTS_KERNEL void moe_unpermute_kernel(const View permuted, const View inverse, const View weights,
                                      const View offsets, const bool rounds, const View y) {
  const int64_t kept = offsets.bytes == 0 ? permuted.rows : load_index(offsets, offsets.cols - 1);
  for_each_octet(y, [&](int64_t token, int64_t first) {
    const int64_t cols = least(kOctet, y.cols - first);
    float sums[kOctet] = {};
    for (int64_t j = 0; j < inverse.cols; ++j) {
      const int64_t row = load_index(rows_of(inverse, token, 1), j);
      if (row < 0 || row >= kept) continue;
      float weight = weights.bytes == 0 ? 1 : load(weights, token, j);
      if (rounds) weight = rounded(y.type, weight);
      const Octet octet = load_octet(permuted, row, first);
      for (int i = 0; i < cols; ++i) {
        const float product = to_float(y.type, octet.bits[i]) * weight;
        sums[i] += rounds ? rounded(y.type, product) : product;
      }
    }
    store_octet(y, token, first, [&](int i) { return from_float(y.type, sums[i]); });
  });
}
KCTS_EXPORT(moe_unpermute_kernel);

}  // namespace kcts::kernels::moe_unpermute
