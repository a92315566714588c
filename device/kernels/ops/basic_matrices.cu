// The matrix instructions. Each wave multiplies one tile. A kernel is left out where the compiler
// has no such instruction, and the case is then unsupported.
#include "device/kernels/basics.cuh"
#include "device/kernels/mfma.cuh"
#include "device/kernels/wmma.cuh"

namespace kcts::kernels::basics {

#ifndef __CUDACC__

using Sums = float __attribute__((vector_size(16)));

/// A lane has 8 bytes of a row of a and of b, and 4 rows of one column of the sums.
template <class Multiply>
static __device__ __forceinline__ void run_mfma(const Tiles& args, Multiply multiply) {
  const uint32_t lane = threadIdx.x % 64;
  const uint32_t top = threadIdx.x / 64 * 16;
  const uint32_t fragment = (top + lane % 16) * 4 + lane / 16;
  const uint32_t first = (top + lane / 16 * 4) * 16 + lane % 16;
  Sums sums = {args.c[first], args.c[first + 16], args.c[first + 32], args.c[first + 48]};
  sums = multiply(element<int64_t>(args.a, fragment), element<int64_t>(args.b, fragment), sums);
  for (int i = 0; i < 4; ++i) args.d[first + 16 * i] = sums[i];
}

#endif

#ifdef KCTS_HAS_FP8_MFMA
KCTS_KERNEL void basic_mfma_fp8_kernel(const Tiles args) {
  run_mfma(args, [&](int64_t a, int64_t b, Sums sums) {
    return multiply_add(args.a_is_e5m2, args.b_is_e5m2, a, b, sums);
  });
}
KCTS_EXPORT(basic_mfma_fp8_kernel);
#endif

#ifdef KCTS_HAS_WMMA

/// `multiply` gets the lane's half of the wave, and the number of its row of a and of b.
template <class Multiply>
static __device__ __forceinline__ void run_wmma(const Tiles& args, Multiply multiply) {
  const uint32_t top = threadIdx.x / 32 * kWmmaLines;
  const uint32_t half = threadIdx.x % 32 / kWmmaLines;
  const uint32_t line = threadIdx.x % kWmmaLines;
  const auto place = [&](int i) { return (top + wmma_row(half, i)) * kWmmaLines + line; };
  WmmaSums sums;
  for (int i = 0; i < kWmmaRows; ++i) sums[i] = args.c[place(i)];
  multiply(half, top + line, sums);
  for (int i = 0; i < kWmmaRows; ++i) args.d[place(i)] = sums[i];
}

KCTS_KERNEL void basic_wmma_f16_kernel(const Tiles args) {
  run_wmma(args, [&](uint32_t half, uint32_t row, WmmaSums& sums) {
    wmma_f16(half, reinterpret_cast<const uint16_t*>(args.a) + 16 * row,
             reinterpret_cast<const uint16_t*>(args.b) + 16 * row, sums);
  });
}
KCTS_EXPORT(basic_wmma_f16_kernel);

#endif

#ifdef KCTS_HAS_RDNA4_WMMA
KCTS_KERNEL void basic_wmma_fp8_kernel(const Tiles args) {
  run_wmma(args, [&](uint32_t half, uint32_t row, WmmaSums& sums) {
    wmma_fp8(args.a_is_e5m2, args.b_is_e5m2, element<int64_t>(args.a, 2 * row + half),
             element<int64_t>(args.b, 2 * row + half), sums);
  });
}
KCTS_EXPORT(basic_wmma_fp8_kernel);
#endif

#ifdef KCTS_EMULATED

#define KCTS_NOT_MODELLED(kernel, what)                                                 \
  KCTS_KERNEL void kernel(const Tiles /*args*/) { emu::not_modelled(what, KCTS_SITE); } \
  KCTS_EXPORT(kernel)
KCTS_NOT_MODELLED(basic_mfma_f16_kernel, "an MFMA on f16");
KCTS_NOT_MODELLED(basic_mma_f16_kernel, "mma.sync");
KCTS_NOT_MODELLED(basic_mma_fp8_kernel, "mma.sync");
KCTS_NOT_MODELLED(basic_wgmma_kernel, "wgmma");

#elif defined(__CUDACC__)

// A lane has words t and t + 4 of rows g and g + 8 of a and of row g of b, and columns 2 t and
// 2 t + 1 of those rows of the sums.
#define KCTS_MMA(shape)                                                                          \
  {                                                                                              \
    const uint32_t g = threadIdx.x % 32 / 4;                                                     \
    const uint32_t t = threadIdx.x % 4;                                                          \
    const auto* a = reinterpret_cast<const uint32_t*>(args.a) + (threadIdx.x / 32 * 16 + g) * 8; \
    const auto* b = reinterpret_cast<const uint32_t*>(args.b) + (threadIdx.x / 32 * 8 + g) * 8;  \
    const uint32_t at = (threadIdx.x / 32 * 16 + g) * 8 + 2 * t;                                 \
    asm volatile(                                                                                \
        "mma.sync.aligned." shape                                                                \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"                   \
        : "=f"(args.d[at]), "=f"(args.d[at + 1]), "=f"(args.d[at + 64]), "=f"(args.d[at + 65])   \
        : "r"(a[t]), "r"(a[t + 64]), "r"(a[t + 4]), "r"(a[t + 68]), "r"(b[t]), "r"(b[t + 4]),    \
          "f"(args.c[at]), "f"(args.c[at + 1]), "f"(args.c[at + 64]), "f"(args.c[at + 65]));     \
  }

#if __CUDA_ARCH__ >= 800
KCTS_KERNEL void basic_mma_f16_kernel(const Tiles args) {
  KCTS_MMA("m16n8k16.row.col.f32.f16.f16.f32");
}
#endif

#if __CUDA_ARCH__ >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
KCTS_KERNEL void basic_mma_fp8_kernel(const Tiles args) {
  if (!args.a_is_e5m2 && !args.b_is_e5m2) KCTS_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32");
  if (!args.a_is_e5m2 && args.b_is_e5m2) KCTS_MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32");
  if (args.a_is_e5m2 && !args.b_is_e5m2) KCTS_MMA("m16n8k32.row.col.f32.e5m2.e4m3.f32");
  if (args.a_is_e5m2 && args.b_is_e5m2) KCTS_MMA("m16n8k32.row.col.f32.e5m2.e5m2.f32");
}
#endif

#elif __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)

KCTS_KERNEL void basic_mfma_f16_kernel(const Tiles args) {
  using Halves = _Float16 __attribute__((vector_size(8)));
  run_mfma(args, [](int64_t a, int64_t b, Sums sums) {
    return __builtin_amdgcn_mfma_f32_16x16x16f16(__builtin_bit_cast(Halves, a),
                                                 __builtin_bit_cast(Halves, b), sums, 0, 0, 0);
  });
}

#endif

}  // namespace kcts::kernels::basics
