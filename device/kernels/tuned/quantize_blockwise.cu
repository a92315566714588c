// Reads bf16 once for both outputs. A block takes a tile of 128 x 128, and each thread keeps a
// patch of 8 x 8 in its registers from the search for the maxima to the last conversion.
#include "device/interface/tuned/quantize_blockwise.hpp"
#include "device/kernels/scale.cuh"
#include "device/kernels/tuned/tuned.cuh"

namespace kcts::kernels::quantize_patches {

constexpr int kPatches = kTile / kSide;  // each way

struct Patch {
  uint4 rows[kSide];

  [[nodiscard]] __device__ __forceinline__ float at(int row, int col) const {
    const uint32_t pairs[] = {rows[row].x, rows[row].y, rows[row].z, rows[row].w};
    return float_of(col % 2 == 0 ? pairs[col / 2] << 16 : pairs[col / 2] & 0xFFFF0000U);
  }

  /// Makes nvcc unpack the values again, where it would keep them in twice the registers.
  __device__ __forceinline__ void forget_values() {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (uint4& v : rows) asm volatile("" : "+r"(v.x), "+r"(v.y), "+r"(v.z), "+r"(v.w));
#endif
  }
};

/// The launcher has checked that the hardware has the format.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
static __device__ __forceinline__ uint32_t narrow_four(Type format, float a, float b, float c,
                                                       float d) {
  uint32_t word = 0;
#define KCTS_NARROW_FOUR(kind)                                                 \
  asm("{ .reg .b16 low, high; cvt.rn.satfinite." kind                          \
      ".f32 low, %2, %1;\n"                                                    \
      "cvt.rn.satfinite." kind ".f32 high, %4, %3; mov.b32 %0, {low, high}; }" \
      : "=r"(word)                                                             \
      : "f"(a), "f"(b), "f"(c), "f"(d))
  if (format == Type::e4m3fn) {
    KCTS_NARROW_FOUR("e4m3x2");
  } else {
    KCTS_NARROW_FOUR("e5m2x2");
  }
  return word;
}
#else
static __device__ __attribute__((noinline)) uint32_t narrow_four(Type format, float a, float b,
                                                                 float c, float d) {
  const auto byte = [=](float value) { return from_float(format, value, Clamp::all); };
  return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
}
#endif

template <class Value>
static __device__ __forceinline__ uint2 quantize_eight(Type format, float scale, Value value) {
  const auto scaled = [&](int i) { return __fmul_rn(value(i), scale); };
  return {narrow_four(format, scaled(0), scaled(1), scaled(2), scaled(3)),
          narrow_four(format, scaled(4), scaled(5), scaled(6), scaled(7))};
}

/// Thread i gets the maximum of the tile's row i, and thread 128 + i that of its column i.
static __device__ __forceinline__ float line_maximum(const Patch& patch, unsigned down,
                                                     unsigned across) {
  __shared__ float maxima[kPatches][2 * kTile + 1];
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
    float of_row = 0;
    float of_col = 0;
#pragma unroll
    for (int j = 0; j < kSide; ++j) {
      of_row = fmaxf(of_row, fabsf(patch.at(i, j)));
      of_col = fmaxf(of_col, fabsf(patch.at(j, i)));
    }
    maxima[across][down * kSide + i] = of_row;
    maxima[down][kTile + across * kSide + i] = of_col;
  }
  __syncthreads();  // the patches' maxima are complete
  float amax = 0;
#pragma unroll
  for (const auto& of_patch : maxima) amax = fmaxf(amax, of_patch[threadIdx.x]);
  return amax;
}

static __device__ __forceinline__ void store_scale(const Args& args, int64_t top, int64_t left,
                                                   float scale) {
  const bool of_col = threadIdx.x >= kTile;
  const View& to = of_col ? args.scale_inv[1] : args.scale_inv[0];
  const int64_t line = (of_col ? left : top) + threadIdx.x % kTile;
  const int64_t row = args.whole_tiles ? line / kTile : line;
  if (row >= to.rows || (args.whole_tiles && line % kTile != 0)) return;
  *reinterpret_cast<float*>(address_of(to, row, (of_col ? top : left) / kTile)) = inverse_of(scale);
}

/// A loop over tiles would cost the registers that let three blocks share a multiprocessor.
KCTS_KERNEL void KCTS_BLOCKS_AT_ONCE(3) quantize_patches_kernel(const Args args) {
  const int64_t top = int64_t{blockIdx.y} * kTile;
  const int64_t left = int64_t{blockIdx.x} * kTile;
  __shared__ float scales[2 * kTile];
  __shared__ uint2 columns[kTile][kPatches];  // swizzled against bank conflicts
  const unsigned down = threadIdx.x / kPatches;
  const unsigned across = threadIdx.x % kPatches;
  const int64_t row = top + down * kSide;
  const int64_t col = left + across * kSide;
  const bool inside = row < args.x.rows && col < args.x.cols;
  Patch patch = {};
  const char* from = address_of(args.x, row, col);
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
    if (inside) patch.rows[i] = *reinterpret_cast<const uint4*>(from + i * args.x.row_stride * 2);
  }

  const float amax = line_maximum(patch, down, across);
  const float scale = scale_for(args.whole_tiles ? block_max(amax) : amax, args.recipe);
  scales[threadIdx.x] = scale;
  store_scale(args, top, left, scale);
  __syncthreads();  // the scales are complete

  patch.forget_values();
  const View& q = args.q[0];
  const View& q_t = args.q[1];
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
    if (inside && q.bytes != 0) {
      *reinterpret_cast<uint2*>(q.data + (row + i) * q.row_stride + col) = quantize_eight(
          args.format, scales[down * kSide + i], [&](int j) { return patch.at(i, j); });
    }
  }
  if (q_t.bytes == 0) return;
  patch.forget_values();
#pragma unroll
  for (int j = 0; j < kSide; ++j) {
    if (inside) {
      columns[across * kSide + j][down ^ across] = quantize_eight(
          args.format, scales[kTile + across * kSide + j], [&](int i) { return patch.at(i, j); });
    }
  }
  __syncthreads();  // the columns are complete
  // Now `down` numbers eight columns, and `across` eight rows, so that writes run along q_t's rows.
  if (left + down * kSide >= args.x.cols || top + across * kSide >= args.x.rows) return;
#pragma unroll
  for (int j = 0; j < kSide; ++j) {
    const unsigned line = down * kSide + j;
    *reinterpret_cast<uint2*>(q_t.data + (left + line) * q_t.row_stride + top + across * kSide) =
        columns[line][down ^ across];
  }
}
KCTS_EXPORT(quantize_patches_kernel);

}  // namespace kcts::kernels::quantize_patches
