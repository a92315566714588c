// A program as a user's compiler builds it, for any release of HIP. Some scenes have a bug.
#include <hip/hip_runtime.h>

#include <cassert>

#include "expect.hpp"

#include <hip/hip_ext.h>

__device__ int counter = 5;
__constant__ int steps[2] = {1, 2};
__attribute__((managed)) int total = 100;

template <class Value>
Value* managed(size_t count) {
  Value* values = nullptr;
  OK(hipMallocManaged(&values, count * sizeof(Value)));
  return values;
}

__global__ void number(int* x, int first) { x[threadIdx.x] = first + threadIdx.x; }

__global__ void sum_waves(int* sums) {
  int sum = 1;
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor(sum, step);
  if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = sum;
}

/// The kernel suits any wave, but its caller counts on 64 lanes.
void lanes() {
  constexpr int kThreads = 256;
  int* sums = managed<int>(kThreads / 64);
  sum_waves<<<1, kThreads>>>(sums);
  OK(hipDeviceSynchronize());
  EXPECT(sums[0] + sums[1] + sums[2] + sums[3], kThreads);
}

__global__ void count() { total += counter += steps[1]; }

void symbols() {
  const int step = 10;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(steps), &step, sizeof step, sizeof step));
  total += 1000;
  count<<<1, 1>>>();
  int counted = 0;
  OK(hipMemcpyFromSymbol(&counted, HIP_SYMBOL(counter), sizeof counted));
  EXPECT(counted, 15);
  EXPECT(total, 1115);
}

void launches() {
  struct {
    int* x;
    int first;
  } packed{managed<int>(64), 1};
  void* each[] = {&packed.x, &packed.first};
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  float milliseconds = -1;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipExtLaunchKernel((const void*)number, 1, 64, each, 0, nullptr, start, stop, 0));
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(packed.x[63] == 64 && milliseconds >= 0, true);

  // The stand-in takes a stub for a function, which spares this test a module.
  const auto function = (hipFunction_t)number;
  size_t bytes = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   HIP_LAUNCH_PARAM_END};
  packed.first = 2;
  OK(hipExtModuleLaunchKernel(function, 40, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(packed.x[39] == 41 && packed.x[40] == 41, true);
#if HIP_VERSION_MAJOR >= 7
  hipLaunchAttribute cooperative{.id = hipLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const hipLaunchConfig_t by_runtime{1, 64, 16, nullptr, &cooperative, 1};
  const HIP_LAUNCH_CONFIG by_driver{1, 1, 1, 8, 1, 1, 16, nullptr, &cooperative, 1};
  OK(hipLaunchKernelExC(&by_runtime, (const void*)number, each));
  packed.first = 3;
  OK(hipDrvLaunchKernelEx(&by_driver, function, each, nullptr));
  EXPECT(packed.x[7] == 10 && packed.x[63] == 65, true);
#endif
}

__global__ __launch_bounds__(128) void bounded(int* x) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = 1;
  __syncthreads();
  x[threadIdx.x] = tile[127 - threadIdx.x];
}

void occupancy() {
  hipFuncAttributes attributes{};
  OK(hipFuncGetAttributes(&attributes, (const void*)bounded));
  EXPECT(attributes.sharedSizeBytes, 16384);
  EXPECT(attributes.maxThreadsPerBlock, 128);
  EXPECT(attributes.maxDynamicSharedSizeBytes, 65536 - 16384);
  EXPECT(attributes.numRegs > 0, true);
  int blocks = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0));
  EXPECT(blocks, 4);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, number, 256, 0));
  EXPECT(blocks, 8);
}

void refusals() {
  int* x = managed<int>(256);
  number<<<1, 1025>>>(x, 0);
  EXPECT(hipGetLastError(), hipErrorInvalidConfiguration);
  sum_waves<<<1 << 22, 1024>>>(x);
  EXPECT(hipGetLastError(), hipErrorInvalidConfiguration);
  number<<<1, 1, 65537>>>(x, 0);
  EXPECT(hipGetLastError(), hipErrorInvalidValue);
  bounded<<<1, 256>>>(x);
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
  bounded<<<1, 128>>>(x);
  OK(hipGetLastError());
  EXPECT(x[127], 1);
}

/// Returns memory that the graph has freed.
int* capture() {
  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t ready = nullptr;
  int* x = nullptr;
  int last = 0;
  OK(hipStreamCreate(&stream));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync((void**)&x, 256, stream));
  number<<<1, 64, 0, stream>>>(x, 7);
  OK(hipMemcpyAsync(&last, x + 63, sizeof last, hipMemcpyDeviceToHost, stream));
  OK(hipFreeAsync(x, stream));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int run = 0; run < 2; ++run, last = 0) {
    EXPECT(last, 0);
    OK(hipGraphLaunch(ready, stream));
    EXPECT(last, 70);
  }
  return x;
}

void graph_nodes() {
  int* x = managed<int>(64);
  int first = 4;
  void* each[] = {&x, &first};
  const hipKernelNodeParams launch{64, nullptr, (void*)number, 1, each, 0};
  hipGraph_t graph = nullptr;
  hipGraphNode_t node = nullptr;
  hipGraphExec_t ready = nullptr;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(ready, nullptr));
  EXPECT(x[63], 67);
}

__global__ void greet(const char* word) {
  if (threadIdx.x % 64 < 2)
    printf("%u.%u: %-6s|%5.2f %lld %zx %c%%, which takes more than one packet to say\n",
           unsigned{blockIdx.x}, unsigned{threadIdx.x}, word, 0.25f, -1LL << 40, size_t{1} << 36,
           'x');
}

void print() {
  char* word = managed<char>(3);
  std::memcpy(word, "hi", 3);
  greet<<<2, 128>>>(word);
  OK(hipDeviceSynchronize());
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }

void assertion() {
  insist<<<1, 8>>>(7);
  EXPECT(hipDeviceSynchronize(), hipErrorAssert);
  OK(hipDeviceReset());
  insist<<<1, 8>>>(8);
  OK(hipDeviceSynchronize());
}

__global__ void borrow(int* x, int count, int last) {
  auto* own = static_cast<volatile int*>(malloc(count * sizeof(int)));
  own[last] = threadIdx.x;
  __syncthreads();
  x[threadIdx.x] = own[last];
  free(const_cast<int*>(own));
}

void heap() {
  int* x = managed<int>(96);
  for (const int count : {5, 5000}) {
    borrow<<<1, 96>>>(x, count, count - 1);
    OK(hipDeviceSynchronize());
    for (int i = 0; i < 96; ++i) EXPECT(x[i], i);
  }
}

extern "C" __device__ void __ockl_grid_sync();

__global__ void rotate(int* x) {
  if (threadIdx.x == 0) x[blockIdx.x] = blockIdx.x;
  __ockl_grid_sync();
  if (threadIdx.x == 0) x[gridDim.x + blockIdx.x] = x[(blockIdx.x + 1) % gridDim.x];
}

void grid_barrier() {
  int* x = managed<int>(12);
  void* each[] = {&x};
  OK(hipLaunchCooperativeKernel((const void*)rotate, 6, 128, each, 0, nullptr));
  for (int i = 0; i < 6; ++i) EXPECT(x[6 + i], (i + 1) % 6);
}

void texture_array() {
  hipArray_t array = nullptr;
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  EXPECT(format.x, 32);
  EXPECT(hipMallocArray(&array, &format, 8, 8), hipErrorNotSupported);
}

int main(int count, char** words) {
  return play(count, words,
              {{"lanes", lanes},
               {"symbols", symbols},
               {"launches", launches},
               {"occupancy", occupancy},
               {"refusals", refusals},
               {"capture", [] { capture(); }},
               {"stale", [] { number<<<1, 1>>>(capture(), 0); }},
               {"graph_nodes", graph_nodes},
               {"print", print},
               {"assertion", assertion},
               {"heap", heap},
               {"heap_overrun", [] { borrow<<<1, 1>>>(managed<int>(1), 5000, 5000); }},
               {"grid_barrier", grid_barrier},
               {"texture_array", texture_array}});
}
