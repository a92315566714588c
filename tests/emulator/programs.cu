#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "programs.hpp"
#include "twins.hpp"

namespace {

constexpr int kThreads = 64;

__global__ void exchange(long long* out, Exchange how, int width) {
  const long long value = threadIdx.x;
  long long& result = out[threadIdx.x];
  if (how == Exchange::index) result = __shfl(value, 3, width);
  if (how == Exchange::up) result = __shfl_up_sync(-1, value, 2, width);
  if (how == Exchange::down) result = __shfl_down_sync(-1, value, 2, width);
  if (how == Exchange::butterfly) result = __shfl_xor(value, 5, width);
  if (how == Exchange::ballot_of_thirds) result = __ballot(value % 3 == 0);
  if (how == Exchange::active_of_first_five && value < 5) result = __activemask();
  if (how == Exchange::vote)
    result = __syncthreads_count(value < 7) * 100 + __any(value == 40) * 10 + __all(value < 32);
}

__global__ void arrive(int* order) {
  order[1 + atomicAdd(order, 1)] = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void atomics(int* out) {
  const int value = static_cast<int>(threadIdx.x);
  atomicAdd(&out[0], value);
  atomicMax(&out[1], value);
  atomicMin(&out[2], -value);
  atomicOr(&out[3], 1 << (value % 8));
  atomicInc(reinterpret_cast<unsigned*>(&out[4]), 9);
  for (int seen = out[5], expected = -1; seen != expected;) {
    expected = seen;
    seen = atomicCAS(&out[5], expected, expected + 2);
  }
}

__global__ void halves(float* out, half* sum) {
  atomicAdd(sum, __float2half(1));
  __syncthreads();
  if (threadIdx.x != 0) return;
  out[0] = __half2float(*sum);
  out[1] = __bfloat162float(__float2bfloat16(257));
  out[2] = __high2float(__hmul2(__floats2half2_rn(1, 3), __floats2half2_rn(2, 0.5F)));
  out[3] = static_cast<float>(__nv_fp8_e4m3(1000));
  out[4] = fmaxf(1, __uint_as_float(0x7F800001));  // a signalling NaN
}

namespace inner {

template <class T, int kOffset>
__global__ void spread(T* out, const T* absent) {
  // NOLINTNEXTLINE(readability-isolate-declaration): the rewriter must take this form
  __shared__ T first[2], second;
  extern __shared__ __align__(16) T rest[];
  if (threadIdx.y == 0) first[1] = kOffset;
  if (threadIdx.y == 1) second = absent == nullptr ? 10 : 0;
  rest[threadIdx.y] = 100 * blockIdx.z;
  __syncthreads();
  if (threadIdx.y == 0) out[blockIdx.z] = first[1] + second + rest[1];
}

}  // namespace inner
}  // namespace

// clang-format off
std::vector<long long> exchange_lanes(Exchange how, int width) {
  auto* out = device_zeros<long long>(kThreads);
  exchange<<<1, kThreads>>>(out, how, width);
  return {out, out + kThreads};
}

std::vector<int> arrival_order() {
  int* order = device_zeros(1 + 4 * 96);
  arrive<<<4, 96>>>(order);
  return {order + 1, order + 1 + 4 * 96};
}

std::vector<int> apply_atomics() {
  int* out = device_zeros(6);
  atomics<<<1, kThreads>>>(out);
  return {out, out + 6};
}

std::vector<float> use_halves() {
  auto* out = device_zeros<float>(5);
  halves<<<1, kThreads>>>(out, device_zeros<half>(1));
  return {out, out + 5};
}

std::vector<int> use_launch_syntax() {
  int* out = device_zeros(3);
  inner::spread<int, (8 >> 1)>
      <<<dim3(1, 1, 3), dim3(1, 2), 2 * sizeof(int), nullptr>>>(out, NULL);  // NOLINT(modernize-use-nullptr)
  return {out, out + 3};
}
// clang-format on
