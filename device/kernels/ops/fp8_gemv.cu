#include "device/interface/ops/fp8_gemv.hpp"
#include "device/kernels/octets.cuh"

namespace kcts::kernels::fp8_gemv {

constexpr int kMostRows = 4;

struct Sums {
  float at[kColumns][kMostRows];
};

/// This thread's share of the terms of the columns from `left` on.
static __device__ __forceinline__ Sums partial_sums(const Args& args, int64_t left, int columns) {
  Sums sums{};
  for (int64_t k = int64_t{threadIdx.x} * kOctet; k < args.x.cols;
       k += int64_t{blockDim.x} * kOctet) {
    for (int j = 0; j < columns; ++j) {
      const Octet w = load_octet(args.w, left + j, k);
      for (int i = 0; i < args.x.rows; ++i) {
        const Octet x = load_octet(args.x, i, k);
        for (int e = 0; e < kOctet; ++e) {
          sums.at[j][i] += to_float(args.x.type, x.bits[e]) * to_float(args.w.type, w.bits[e]);
        }
      }
    }
  }
  return sums;
}

/// The block is a power of two wide: part of a wave, one wave, or several.
KCTS_KERNEL void fp8_gemv_kernel(const Args args) {
  __shared__ float wave_sums[kMostWaves][kColumns * kMostRows];
  const int rows = static_cast<int>(args.x.rows);
  const int width = static_cast<int>(least(blockDim.x, warpSize));
  const unsigned waves = blockDim.x / width;
  for (int64_t left = int64_t{blockIdx.x} * kColumns; left < args.w.rows;
       left += int64_t{gridDim.x} * kColumns) {
    const int columns = static_cast<int>(least(kColumns, args.w.rows - left));
    const Sums sums = partial_sums(args, left, columns);
    for (int slot = 0; slot < columns * rows; ++slot) {
      const int i = slot % rows;
      const int j = slot / rows;
      float sum = sums.at[j][i] * (load(args.x_scale, 0, i) * load(args.w_scale, 0, left + j));
      for (int offset = width / 2; offset > 0; offset /= 2)
        sum += __shfl_xor_sync(lane_range(0, width), sum, offset);
      if (threadIdx.x % width != 0) continue;
      wave_sums[threadIdx.x / width][slot] = sum;
      if (waves == 1) store(args.out, i, left + j, args.x.cols == 0 ? 0 : sum);
    }
    if (waves == 1) {
      continue;  // one wave has nothing to join
    }
    __syncthreads();  // every wave has left its sums
    if (const int slot = static_cast<int>(threadIdx.x); slot < columns * rows) {
      float sum = 0;
      for (unsigned wave = 0; wave < waves; ++wave) sum += wave_sums[wave][slot];
      store(args.out, slot % rows, left + slot / rows, sum);
    }
    __syncthreads();  // the next columns write wave_sums again
  }
}
KCTS_EXPORT(fp8_gemv_kernel);

}  // namespace kcts::kernels::fp8_gemv
