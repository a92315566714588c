// What the kernels of the basics tier share.
#pragma once

#include "device/interface/ops/basics.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels::basics {

template <class T>
static __device__ __forceinline__ T* dynamic_room() {
  extern __shared__ uint4 basic_room[];
  return reinterpret_cast<T*>(basic_room);
}

template <class T>
static __device__ __forceinline__ T& element(char* data, uint32_t i) {
  return reinterpret_cast<T*>(data)[i];
}

template <class T>
static __device__ __forceinline__ T element(const void* data, uint32_t i) {
  return static_cast<const T*>(data)[i];
}

}  // namespace kcts::kernels::basics
