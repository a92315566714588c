#include <cassert>

#include "calls.hpp"

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 5;
__managed__ int shared_with_host = 6;

struct Mixed {
  char small;
  double wide;
};

__global__ void append_digit(int* value, int digit) { *value = *value * 10 + digit; }
__global__ void weigh(char first, Mixed mixed, short last) {
  total += weights[0] * first + weights[1] * mixed.small + weights[2] * int(mixed.wide) +
           weights[3] * last;
  shared_with_host *= 2;
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void idle() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void with_shared(int* value) {
  __shared__ int slots[256];
  slots[threadIdx.x] = 1;
  __syncthreads();
  if (value != nullptr) *value = slots[*value];
}
__global__ void count_cluster(int* blocks) {
  int count = 0;
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(count));
  if (blockIdx.x == 0) *blocks = count;
}
__global__ void trapping() { __trap(); }
__global__ void asserting(int value) { assert(value == 0); }

void append(int* value, int digit, cudaStream_t stream) {
  append_digit<<<1, 1, 0, stream>>>(value, digit);
}

const void* append_kernel() { return reinterpret_cast<const void*>(append_digit); }

namespace {

template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 grid, dim3 block, size_t shared = 0) {
  kernel<<<grid, block, shared>>>(Arguments{}...);
  return cudaGetLastError();
}

cudaError_t launch_cluster(int blocks, unsigned cluster, int* result) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{dim3(blocks), dim3(1), 0, nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&config, count_cluster, result);
}

template <class Kernel>
int occupancy(Kernel kernel, int threads, size_t shared) {
  int blocks = -1;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
  return blocks;
}

void symbols() {
  int value = 10;
  SHOW(cudaMemcpyToSymbol(weights, &value, 4, 8));
  SHOW(cudaMemcpyToSymbol(value, &value, 4));
  SHOW(cudaMemcpyToSymbol(weights, &value, 4, 0, cudaMemcpyDeviceToHost));
  shared_with_host += 1;
  weigh<<<1, 1>>>(1, {10, 100}, 1000);
  SHOW(cudaMemcpyFromSymbol(&value, total, 4));
  SHOW(value);
  SHOW(shared_with_host);
  size_t bytes = 0;
  void* address = nullptr;
  SHOW(cudaGetSymbolSize(&bytes, weights));
  SHOW(cudaGetSymbolAddress(&address, weights));
  SHOW(digest(address, bytes));
  SHOW(cudaMemcpyFromSymbol(&value, shared_with_host, 4));
  SHOW(value);
  cudaGetLastError();
}

void limits() {
  SHOW(launch(idle, 0, 1));
  SHOW(launch(idle, 1, 1025));
  SHOW(launch(idle, 1, dim3(1, 1, 65)));
  SHOW(launch(idle, dim3(1, 65536), 1));
  SHOW(launch(bounded, 1, 65));
  SHOW(launch(bounded, 1, 64));
  SHOW(launch(with_shared, 1, 1, 48128));
  SHOW(launch(with_shared, 1, 1, 48129));
  constexpr auto kMostShared = cudaFuncAttributeMaxDynamicSharedMemorySize;
  SHOW(cudaFuncSetAttribute(with_shared, kMostShared, 231425));
  SHOW(cudaFuncSetAttribute(with_shared, kMostShared, 231424));
  cudaGetLastError();
  SHOW(launch(with_shared, 1, 1, 231424));
  SHOW(launch(with_shared, 1, 1, 231425));
  SHOW(cudaLaunchKernel(reinterpret_cast<const void*>(limits), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchCooperativeKernel(idle, 2, 32, nullptr));
  SHOW(cudaLaunchCooperativeKernel(idle, 1 << 20, 32, nullptr));
  SHOW(cudaDeviceSynchronize());
  cudaGetLastError();
}

void clusters() {
  int* blocks = nullptr;
  cudaMallocHost(&blocks, sizeof *blocks);
  SHOW(launch(paired, 4, 1));
  SHOW(launch(paired, 3, 1));
  SHOW(launch_cluster(8, 4, blocks));
  SHOW(cudaDeviceSynchronize());
  SHOW(*blocks);
  SHOW(launch_cluster(8, 3, blocks));
  SHOW(launch_cluster(16, 16, blocks));
  cudaFuncSetAttribute(count_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  SHOW(launch_cluster(16, 16, blocks));
  SHOW(launch_cluster(32, 32, blocks));
}

void attributes() {
  cudaFuncAttributes all{};
  SHOW(cudaFuncGetAttributes(&all, bounded));
  SHOW(all.maxThreadsPerBlock);
  SHOW(all.ptxVersion * 1000 + all.binaryVersion);
  SHOW(all.maxDynamicSharedSizeBytes);
  SHOW(all.preferredShmemCarveout);
  cudaFuncGetAttributes(&all, with_shared);
  SHOW(all.sharedSizeBytes);
  SHOW(all.maxDynamicSharedSizeBytes);
  cudaFuncGetAttributes(&all, paired);
  SHOW(all.clusterDimMustBeSet * 100 + all.requiredClusterWidth * 10 + all.requiredClusterHeight);
  SHOW(occupancy(idle, 32, 0));
  SHOW(occupancy(idle, 200, 0));
  SHOW(occupancy(idle, 1024, 0));
  SHOW(occupancy(idle, 1025, 0));
  SHOW(occupancy(idle, 0, 0));
  SHOW(occupancy(bounded, 128, 0));
  SHOW(occupancy(idle, 32, 20201));
  SHOW(occupancy(idle, 32, 50000));
  SHOW(occupancy(with_shared, 32, 115000));
  int grid = 0;
  int block = 0;
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, idle));
  SHOW(block);
}

void after_fault() {
  int* address = nullptr;
  int count = 0;
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&address, 4));
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaDeviceGetAttribute(&count, cudaDevAttrWarpSize, 0));
  SHOW(launch(idle, 1, 1));
  SHOW(cudaStreamSynchronize(nullptr));
}

}  // namespace

void launch_calls() {
  symbols();
  limits();
  clusters();
  attributes();
}

void trap_calls() {
  trapping<<<1, 1>>>();
  after_fault();
}

void assertion_calls() {
  asserting<<<1, 1>>>(1);
  after_fault();
}
