#include "calls.hpp"

#include <map>
#include <string>
#include <vector>

long long digest(const void* address, size_t bytes) {
  std::vector<unsigned char> copy(bytes);
  if (cudaMemcpy(copy.data(), address, bytes, cudaMemcpyDefault) != cudaSuccess) return -1;
  long long sum = 0;
  for (const unsigned char byte : copy) sum = (sum * 257 + byte) % 1000000007;
  return sum;
}

void device_calls() {
  int value = 0;
  SHOW(cudaGetDeviceCount(&value));
  SHOW(cudaSetDevice(99));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): that is the test
  SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr{}, 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 0));
  SHOW(value);

  cudaDeviceProp all{};
  SHOW(cudaGetDeviceProperties(&all, 0));
  SHOW(all.major * 10 + all.minor);
  SHOW(all.warpSize);
  SHOW(all.maxThreadsPerBlock);
  SHOW(all.maxThreadsDim[2]);
  SHOW(all.maxGridSize[0]);
  SHOW(all.maxGridSize[2]);
  SHOW(all.regsPerBlock);
  SHOW(all.totalConstMem);
  SHOW(all.textureAlignment);
  SHOW(all.canMapHostMemory);
  SHOW(all.unifiedAddressing);
  SHOW(all.managedMemory);
  SHOW(all.cooperativeLaunch);
  SHOW(all.sharedMemPerBlock);
  SHOW(all.sharedMemPerBlockOptin);
  SHOW(all.sharedMemPerMultiprocessor);
  SHOW(all.reservedSharedMemPerBlock);
  SHOW(all.maxThreadsPerMultiProcessor);
  SHOW(all.maxBlocksPerMultiProcessor);
  SHOW(all.memoryPoolsSupported);
  SHOW(all.clusterLaunch);

  size_t limit = 0;
  for (const cudaLimit which : {cudaLimitStackSize, cudaLimitMallocHeapSize}) {
    cudaDeviceGetLimit(&limit, which);
    SHOW(limit);
  }
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 24));
  cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize);
  SHOW(limit);
  for (const int code :
       {0, 1, 2, 9, 13, 21, 98, 100, 101, 209, 400, 700, 710, 716, 719, 801, 998}) {
    const auto error = static_cast<cudaError_t>(code);
    show(cudaGetErrorName(error), cudaGetErrorString(error));
  }
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> topics = {
      {"device", device_calls},         {"memory", memory_calls},
      {"streams", stream_calls},        {"graphs", graph_calls},
      {"launches", launch_calls},       {"trap", trap_calls},
      {"assertion", assertion_calls},   {"driver", driver_calls},
      {"tensor_maps", tensor_map_calls}};
  if (argc != 2 || !topics.contains(argv[1])) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  topics.at(argv[1])();
  return 0;
}
