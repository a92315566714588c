// An ordinary CUDA program with a bug that no NVIDIA GPU shows: it takes a wave to be 32 lanes.
// Run it with the argument `portable` for the repaired kernel.
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

constexpr int kRows = 3;
constexpr int kCols = 200;
constexpr int kBlock = 128;

__global__ void row_amax(const float* x, float* amax, bool portable) {
  __shared__ float wave_maxima[32];
  const int lanes = portable ? warpSize : 32;
  const unsigned long long all_lanes = portable ? ~0ULL : 0xffffffff;

  float largest = 0;
  for (unsigned col = threadIdx.x; col < kCols; col += blockDim.x) {
    largest = fmaxf(largest, fabsf(x[blockIdx.x * kCols + col]));
  }
  for (int offset = lanes / 2; offset > 0; offset /= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(all_lanes, largest, offset));
  }
  if (threadIdx.x % lanes == 0) wave_maxima[threadIdx.x / lanes] = largest;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int wave = 1; wave < kBlock / lanes; ++wave) largest = fmaxf(largest, wave_maxima[wave]);
  amax[blockIdx.x] = largest;
}

int main(int argc, char** /*argv*/) {
  std::vector<float> host(kRows * kCols);
  for (size_t i = 0; i < host.size(); ++i) host[i] = -static_cast<float>(i);
  float* x = nullptr;
  float* amax = nullptr;
  cudaMalloc(&x, host.size() * sizeof(float));
  cudaMalloc(&amax, kRows * sizeof(float));
  cudaMemcpy(x, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);

  // clang-format off
  row_amax<<<kRows, kBlock>>>(x, amax, argc > 1);
  // clang-format on

  cudaMemcpy(host.data(), amax, kRows * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("amax: %g %g %g\n", host[0], host[1], host[2]);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
