// The conversion instructions, with nothing around them: no clamp, and no software path.
#include "device/kernels/basics.cuh"

#ifdef KCTS_EMULATED
#include <kcts/emu/fp8.hpp>
#endif

namespace kcts::kernels::basics {

#ifdef KCTS_EMULATED

static __device__ __forceinline__ uint32_t to_half(Type type, float x) {
  return type == Type::f16 ? __float2half_rn(x).bits : __float2bfloat16_rn(x).bits;
}

static __device__ __forceinline__ float from_half(Type type, uint16_t bits) {
  return type == Type::f16 ? __half2float(__ushort_as_half(bits))
                           : __bfloat162float(__ushort_as_bfloat16(bits));
}

#elif defined(__CUDACC__)

static __device__ __forceinline__ uint32_t to_half(Type type, float x) {
  uint16_t bits = 0;
  if (type == Type::f16) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  if (type == Type::bf16) asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

static __device__ __forceinline__ float from_half(Type type, uint16_t bits) {
  float x = float_of(uint32_t{bits} << 16);
  if (type == Type::f16) asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

#else

// Clang picks the instruction. For bf16 there is one only from gfx950 and gfx1250 on.
static __device__ __forceinline__ uint32_t to_half(Type type, float x) {
  if (type == Type::f16) return __builtin_bit_cast(uint16_t, static_cast<_Float16>(x));
#if __clang_major__ >= 19
  return __builtin_bit_cast(uint16_t, static_cast<__bf16>(x));
#else
  return narrow(x, minifloat::bf16());
#endif
}

static __device__ __forceinline__ float from_half(Type type, uint16_t bits) {
  return type == Type::f16 ? static_cast<float>(__builtin_bit_cast(_Float16, bits))
                           : float_of(uint32_t{bits} << 16);
}

#endif

static __device__ __forceinline__ uint32_t to_half_pair(Type type, float low, float high) {
#if __CUDA_ARCH__ >= 800
  uint32_t pair = 0;
  if (type == Type::f16) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  if (type == Type::bf16) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  return to_half(type, low) | to_half(type, high) << 16;
#endif
}

KCTS_KERNEL void basic_convert_half_kernel(const Conversion args) {
  for (uint32_t i = threadIdx.x; i < args.quads; i += blockDim.x) {
    if (args.to == Type::f32) {
      const auto x = element<ushort4>(args.x, i);
      element<float4>(args.y, i) = {from_half(args.from, x.x), from_half(args.from, x.y),
                                    from_half(args.from, x.z), from_half(args.from, x.w)};
    } else {
      const auto x = element<float4>(args.x, i);
      element<uint2>(args.y, i) = {to_half_pair(args.to, x.x, x.y),
                                   to_half(args.to, x.z) | to_half(args.to, x.w) << 16};
    }
  }
}
KCTS_EXPORT(basic_convert_half_kernel);

#if __CUDA_ARCH__ >= 890

static __device__ __forceinline__ uint32_t to_fp8(bool is_e5m2, float4 x) {
  const auto pair = [=](float low, float high) {
    uint16_t bits = 0;
    if (is_e5m2) asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(high), "f"(low));
    if (!is_e5m2) asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(high), "f"(low));
    return uint32_t{bits};
  };
  return pair(x.x, x.y) | pair(x.z, x.w) << 16;
}

/// The instruction gives f16, which software takes on to f32.
static __device__ __forceinline__ float4 from_fp8(bool is_e5m2, uint32_t word) {
  const auto pair = [=](uint16_t bits) {
    uint32_t halves = 0;
    if (is_e5m2) asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(halves) : "h"(bits));
    if (!is_e5m2) asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(bits));
    return float2{widen(halves & 0xFFFF, minifloat::f16()), widen(halves >> 16, minifloat::f16())};
  };
  const float2 low = pair(word & 0xFFFF);
  const float2 high = pair(word >> 16);
  return {low.x, low.y, high.x, high.y};
}

#elif defined(KCTS_HAS_AMD_FP8)

#define KCTS_TO_FP8(builtin) builtin(x.z, x.w, builtin(x.x, x.y, 0, false), true)
#define KCTS_FROM_FP8(builtin) \
  float4 { builtin(word, 0), builtin(word, 1), builtin(word, 2), builtin(word, 3) }

static __device__ __forceinline__ uint32_t to_fp8(bool is_e5m2, float4 x) {
#ifdef KCTS_EMULATED
  if (KCTS_AMD_FP8_IS(none)) {
    const auto one = [=](float value) -> uint32_t {
      const auto saturation = kcts_amd_features.fp8_saturates ? __NV_SATFINITE : __NV_NOSAT;
      return __nv_cvt_float_to_fp8(value, saturation, is_e5m2 ? __NV_E5M2 : __NV_E4M3);
    };
    return one(x.x) | one(x.y) << 8 | one(x.z) << 16 | one(x.w) << 24;
  }
#endif
  return is_e5m2 ? KCTS_TO_FP8(__builtin_amdgcn_cvt_pk_bf8_f32)
                 : KCTS_TO_FP8(__builtin_amdgcn_cvt_pk_fp8_f32);
}

static __device__ __forceinline__ float4 from_fp8(bool is_e5m2, uint32_t word) {
#ifdef KCTS_EMULATED
  if (KCTS_AMD_FP8_IS(none)) {
    const auto one = [=](uint32_t bits, int byte) {
      const auto code = static_cast<uint8_t>(bits >> 8 * byte);
      return is_e5m2 ? static_cast<float>(__builtin_bit_cast(__nv_fp8_e5m2, code))
                     : static_cast<float>(__builtin_bit_cast(__nv_fp8_e4m3, code));
    };
    return KCTS_FROM_FP8(one);
  }
#endif
  return is_e5m2 ? KCTS_FROM_FP8(__builtin_amdgcn_cvt_f32_bf8)
                 : KCTS_FROM_FP8(__builtin_amdgcn_cvt_f32_fp8);
}

#endif

#if __CUDA_ARCH__ >= 890 || defined(KCTS_HAS_AMD_FP8)
KCTS_KERNEL void basic_convert_fp8_kernel(const Conversion args) {
  for (uint32_t i = threadIdx.x; i < args.quads; i += blockDim.x) {
    if (args.to == Type::f32) {
      element<float4>(args.y, i) = from_fp8(is_bf8(args.from), element<uint32_t>(args.x, i));
    } else {
      element<uint32_t>(args.y, i) = to_fp8(is_bf8(args.to), element<float4>(args.x, i));
    }
  }
}
KCTS_EXPORT(basic_convert_fp8_kernel);
#endif

}  // namespace kcts::kernels::basics
