// emulator_benchmark KERNEL THREADS [SPARE_ELEMENTS]: runs one kernel of kernels.cl, in CUDA
// spelling. The buffers have SPARE_ELEMENTS more than are touched.
#include <cuda_runtime.h>

constexpr int kBlock = 256;
constexpr int kTile = 16;

__global__ void axpy(const float* x, float* y) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  y[i] = 2 * x[i] + y[i];
}

__global__ void transpose(const float* x, float* y) {
  __shared__ float tile[kTile][kTile + 1];
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  tile[threadIdx.x / kTile][threadIdx.x % kTile] = x[i];
  __syncthreads();
  y[i] = tile[threadIdx.x % kTile][threadIdx.x / kTile];
}

__global__ void reduce(const float* x, float* y) {
  __shared__ float sums[kBlock];
  sums[threadIdx.x] = x[size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  for (unsigned half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sums[0];
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const size_t threads = strtoull(argv[2], nullptr, 10);
  const size_t bytes = (threads + (argc > 3 ? strtoull(argv[3], nullptr, 10) : 0)) * sizeof(float);
  float* x = nullptr;
  float* y = nullptr;
  for (float** buffer : {&x, &y}) {
    cudaMalloc(buffer, bytes);
    cudaMemset(*buffer, 0, bytes);
  }
  const auto kernel = strcmp(argv[1], "axpy") == 0     ? axpy
                      : strcmp(argv[1], "reduce") == 0 ? reduce
                                                       : transpose;
  // clang-format off
  kernel<<<threads / kBlock, kBlock>>>(x, y);
  // clang-format on
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
