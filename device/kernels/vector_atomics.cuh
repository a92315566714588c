#pragma once

#include "device/kernels/rows.cuh"

namespace kcts::kernels {

/// Adds 16 bytes of floats in global memory, in one instruction from Hopper on.
static __device__ __forceinline__ void atomic_add_vector(Type type, uint4& to, uint4 v) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
#define KCTS_ADD_VECTOR(kind)                                                                    \
  asm volatile("red.global.add." kind " [%0], {%1, %2, %3, %4};" ::"l"(&to), "r"(v.x), "r"(v.y), \
               "r"(v.z), "r"(v.w)                                                                \
               : "memory")
  if (type == Type::f32) KCTS_ADD_VECTOR("v4.f32");
  if (type == Type::f16) KCTS_ADD_VECTOR("noftz.v4.f16x2");
  if (type == Type::bf16) KCTS_ADD_VECTOR("noftz.v4.bf16x2");
#else
  const uint32_t words[] = {v.x, v.y, v.z, v.w};
  for (int i = 0; i < 4; ++i) {
    if (type == Type::f32) {
      atomicAdd(reinterpret_cast<float*>(&to) + i, float_of(words[i]));
    } else {
      atomic_add_pair(type, reinterpret_cast<uint32_t*>(&to) + i, words[i]);
    }
  }
#endif
}

}  // namespace kcts::kernels
