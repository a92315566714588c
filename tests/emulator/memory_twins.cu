// Races, bounds, alignment and uninitialised shared memory.
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

constexpr int kThreads = 64;

template <auto kKernel, int kBlocks = 1>
void run(bool bad) {
  hipLaunchKernelGGL(kKernel, kBlocks, kThreads, kThreads * sizeof(int), nullptr,
                     device_zeros(kThreads), bad);
}

__global__ void reverses(int* data, bool bad) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = data[threadIdx.x];
  if (!bad) __syncthreads();
  data[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
}

__global__ void trusts_lockstep(int* data, bool bad) {
  const int neighbour = data[threadIdx.x ^ 1];
  if (!bad) __syncwarp();
  data[threadIdx.x] = neighbour;
}

__global__ void counts_blocks(int* data, bool bad) {
  if (threadIdx.x == 0 && bad) data[0] += 1;
  if (threadIdx.x == 0 && !bad) atomicAdd(data, 1);
}

__global__ void clears_then_adds(int* data, bool bad) {
  if (threadIdx.x == 0) data[0] = 0;
  if (!bad) __syncthreads();
  atomicAdd(data, 1);
}

__global__ void shares_a_word(int* data, bool bad) {
  reinterpret_cast<char*>(data)[threadIdx.x / (bad ? 2 : 1)] = 1;
}

__global__ void last_block_sums(int* data, bool bad) {
  if (threadIdx.x != 0) return;
  data[1 + blockIdx.x] = 1;
  if (!bad) __threadfence();
  if (atomicAdd(data, 1) == 1) data[3] = data[1] + data[2];
}

__global__ void reads_next(int* data, bool bad) {
  if (threadIdx.x == 0) data[0] = data[bad ? kThreads : kThreads - 1];
}

__global__ void adds_nothing(int* data, bool bad) { atomicAdd(data - (bad ? 1 : 0), 0); }

__global__ void overruns_a_tile(const int* data, bool bad) {
  __shared__ int tile[kThreads];
  __shared__ int next[kThreads];
  next[threadIdx.x] = 0;
  tile[threadIdx.x + (bad ? 1 : 0)] = data[threadIdx.x];
}

__global__ void overruns_dynamic(const int* data, bool bad) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x + (bad ? 1 : 0)] = data[threadIdx.x];
}

__global__ void copies_a_vector(int* data, bool bad) {
  if (threadIdx.x == 0) *reinterpret_cast<int4*>(data + (bad ? 2 : 4)) = make_int4(1, 2, 3, 4);
}

__global__ void reads_unwritten(int* data, bool bad) {
  __shared__ int tile[kThreads];
  if (!bad || blockIdx.x == 0 || threadIdx.x != 7) tile[threadIdx.x] = 1;
  __syncthreads();
  atomicAdd(data, tile[threadIdx.x]);
}

void passes_host_memory(bool bad) {
  std::vector<int> host(kThreads);
  hipLaunchKernelGGL(reads_next, 1, 1, 0, nullptr, bad ? host.data() : device_zeros(kThreads),
                     false);
}

}  // namespace

std::vector<Twins> memory_twins() {
  return {
      {"SharedRace", "gfx942", "race",
       "shared tile.*the other is at .*memory_twins.cu:", run<reverses>},
      {"RaceInAWave", "sm_90", "race", "the other is at", run<trusts_lockstep>},
      {"RaceAcrossBlocks", "sm_90", "race", "block .0,0,0.*block .1,0,0|block .1,0,0.*block .0,0,0",
       run<counts_blocks, 2>},
      {"AtomicAgainstPlain", "sm_90", "race", "atomic update", run<clears_then_adds>},
      {"RaceOnOneByte", "sm_90", "race", "1-byte write", run<shares_a_word>},
      {"HandOverWithNoFence", "sm_90", "race", "read", run<last_block_sums, 2>},
      {"ReadPastTheEnd", "sm_90", "out-of-bounds",
       "4-byte read .* at byte 256, which has 256 bytes", run<reads_next>},
      {"RewritesTheSameBytes", "sm_90", "out-of-bounds", "at byte -4", run<adds_nothing>},
      {"SharedOverrun", "gfx942", "out-of-bounds", "shared tile at byte 256.*thread .63,0,0.",
       run<overruns_a_tile>},
      {"DynamicOverrun", "gfx942", "out-of-bounds", "dynamic shared memory", run<overruns_dynamic>},
      {"HostPointer", "sm_90", "out-of-bounds", "host pointer", passes_host_memory},
      {"Misaligned", "sm_90", "misaligned", "16-byte alignment", run<copies_a_vector>},
      {"Uninitialised", "sm_90", "uninitialised-shared", "block .1,0,0., thread .7,0,0.",
       run<reads_unwritten, 2>}};
}
