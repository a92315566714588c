#include "stand_ins.hpp"

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

struct Value {
  const char* name;
  double value;
};

// `one` keeps the compiler from working these out itself.
__global__ void evaluate(Value* out, float one) {
  const float zero = one - 1;
  const unsigned third = threadIdx.x % 3;
  const Value values[] = {
      {"max", 1 / max(-zero, zero)},
      {"min", 1 / min(zero, -zero)},
      {"fmax", 1 / fmax(-double{zero}, 0.0) + 1 / fmax(0.0, -double{zero})},
      {"fmin", 1 / std::fmin(zero, -zero) + 1 / std::fmin(-zero, zero)},
      {"rn above", 1.0 * __float2int_rn(3e9F * one)},
      {"rz below", 1.0 * __float2int_rz(-3e9F * one)},
      {"rn of NaN", 1.0 * __float2int_rn(NAN * one)},
      {"fp8 of double", static_cast<float>(__nv_fp8_e4m3(1.0625 * one + 1e-12))},
      {"fma", __hfma(__nv_bfloat16(7 * one), __nv_bfloat16(37), __nv_bfloat16(-1e-30F))},
      {"fast quotient", __fdividef(0x1p127F, 0x1p127F * one)},
      {"NaN differs", __hne(__half(NAN * one), __half(1)) ? 1.0 : 0.0},
      {"votes of a fraction", 1.0 * __any(static_cast<int>(third) * 0.25F * one)},
      {"lanes against", 1.0 * __popcll(~__ballot_sync(0xffffffff, third == 0))},
      {"far shuffle", 1.0 * __shfl_down_sync(0xffffffff, threadIdx.x, 33)}};
  if (threadIdx.x == 0) memcpy(out, values, sizeof values);
}

}  // namespace

std::map<std::string, double> edge_values() {
  auto* out = device_zeros<Value>(32);
  hipLaunchKernelGGL(evaluate, 1, 32, 0, nullptr, out, 1.0F);
  std::map<std::string, double> values;
  for (; out->name != nullptr; ++out) values[out->name] = out->value;
  return values;
}

int use_streams_and_events() {
  hipStream_t stream = hipStreamDefault;
  hipEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  int* data = nullptr;
  float milliseconds = -1;
  cudaDeviceProp properties;
  const bool works =
      hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess &&
      hipEventCreate(&start) == hipSuccess && cudaEventCreate(&end) == cudaSuccess &&
      hipEventRecord(start, hipStreamDefault) == hipSuccess &&
      cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorInvalidResourceHandle &&
      cudaMallocAsync(&data, 4, stream) == cudaSuccess &&
      cudaMemsetAsync(data, 0, 4, stream) == cudaSuccess &&
      hipFreeAsync(data, stream) == hipSuccess && cudaEventRecord(end) == cudaSuccess &&
      cudaEventSynchronize(end) == cudaSuccess &&
      hipEventElapsedTime(&milliseconds, start, end) == hipSuccess && milliseconds >= 0 &&
      hipEventDestroy(start) == hipSuccess && cudaEventDestroy(end) == cudaSuccess &&
      cudaGetDeviceProperties(&properties, 0) == cudaSuccess;
  return works ? 10 * properties.major + properties.minor : -1;
}
