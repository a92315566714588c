// AMD's FP8 conversion instructions, for the flavour that the hardware has.
#pragma once

#include <kcts/kernel.hpp>

#include "device/interface/views.hpp"
#include "device/kernels/native_paths.cuh"

namespace kcts::kernels {

KCTS_INLINE bool is_bf8(Type type) { return type == Type::e5m2 || type == Type::e5m2fnuz; }

#ifdef KCTS_HAS_AMD_FP8

static __device__ __forceinline__ bool converts_natively(Type type) {
  if (!may_use(NativePath::fp8_conversion)) return false;
  if (type == Type::e4m3fn || type == Type::e5m2) return KCTS_AMD_FP8_IS(ocp);
  return (type == Type::e4m3fnuz || type == Type::e5m2fnuz) && KCTS_AMD_FP8_IS(fnuz);
}

static __device__ __forceinline__ float widen_natively(Type type, uint32_t bits) {
  return is_bf8(type) ? __builtin_amdgcn_cvt_f32_bf8(bits, 0)
                      : __builtin_amdgcn_cvt_f32_fp8(bits, 0);
}

/// For a finite value. The instruction does not saturate, so the value is clamped first.
static __device__ __forceinline__ uint32_t narrow_natively(Type type, float value, float largest) {
  value = fminf(fmaxf(value, -largest), largest);
  return (is_bf8(type) ? __builtin_amdgcn_cvt_pk_bf8_f32(value, value, 0, false)
                       : __builtin_amdgcn_cvt_pk_fp8_f32(value, value, 0, false)) &
         0xFF;
}

#endif

}  // namespace kcts::kernels
