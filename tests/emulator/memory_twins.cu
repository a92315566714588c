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
  reinterpret_cast<char*>(data)[threadIdx.x / (bad ? 2 : 1)] = static_cast<char>(threadIdx.x);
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

__global__ void all_store(int* data, bool bad) {
  __shared__ int flag;
  if (bad || threadIdx.x == 0) flag = static_cast<int>(blockDim.x);
  if (!bad) __syncthreads();
  asm volatile("" ::: "memory");
  data[threadIdx.x] = flag;
}

__global__ void all_store_a_vector(int* data, bool bad) {
  auto* vectors = reinterpret_cast<int4*>(data);
  if (bad || threadIdx.x == 0) vectors[0] = vectors[1];
}

__global__ void one_stores_another_value(int* data, bool bad) {
  if (bad || threadIdx.x == 0) data[0] = threadIdx.x == 37 ? 2 : 1;
}

__global__ void one_stores_again(int* data, bool bad) {
  if (bad || threadIdx.x == 37) data[0] = 1;
  asm volatile("" ::: "memory");
  if (threadIdx.x == 37) data[0] = 2;
}

__global__ void one_reads_first(int* data, bool bad) {
  if (threadIdx.x == 37) data[1] = data[0];
  if (bad || threadIdx.x == 37) data[0] = 1;
}

__global__ void one_wave_is_forgotten(int* data, bool bad) {
  if (threadIdx.x != 0) data[threadIdx.x] = data[0];
  if (bad) __syncwarp();
  if (!bad) __syncthreads();
  if (threadIdx.x == 0) data[0] = 1;
}

__device__ void sum_in_a_wave(volatile int* sums, bool with_barriers) {
  for (unsigned offset = warpSize / 2; offset > 0; offset /= 2) {
    if (threadIdx.x < offset) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + offset];
    if (with_barriers) __syncwarp();
  }
}

__global__ void sums_through_volatile(int* data, bool bad) {
  __shared__ int sums[kThreads];
  sums[threadIdx.x] = 1;
  if (!bad) __syncwarp();
  sum_in_a_wave(sums, !bad);
  if (threadIdx.x == 0) data[0] = sums[0];
}

__global__ void broadcasts_through_volatile(int* data, bool bad) {
  volatile __shared__ int value;
  if (threadIdx.x == 5) value = 1;
  if (!bad) __syncwarp();
  data[threadIdx.x] = value;
}

struct Padded {
  char tag;
  int value;
  short extra;
};

struct alignas(16) Point {
  float x, y, z;
};

__device__ __attribute__((noinline)) int value_of(Padded padded) {
  return padded.tag + padded.value + padded.extra;
}
__device__ __attribute__((noinline)) void fill(Padded& padded, bool whole) {
  padded.tag = 1;
  if (whole) padded.value = 2;
  padded.extra = 3;
}

__global__ void copies_padding(int* data, bool bad) {
  __shared__ Padded first[4];
  __shared__ Padded second[4];
  __shared__ Point points[4];
  extern __shared__ char untyped[];
  auto* third = reinterpret_cast<Padded*>(untyped);
  const unsigned i = threadIdx.x;
  if (i < 4) {
    fill(first[i], !bad);
    fill(third[i], true);
    points[i].x = points[i].y = points[i].z = 1;
  }
  __syncthreads();
  if (i < 4) second[i] = first[3 - i];
  if (i < 4) reinterpret_cast<Point*>(data)[1 + i] = points[3 - i];
  __syncthreads();
  if (i < 4) data[i] = value_of(second[3 - i]) + value_of(third[3 - i]);
}

__global__ void copies_an_unwritten_field(int* data, bool bad) {
  __shared__ int4 first[2];
  __shared__ int4 second[2];
  if (threadIdx.x < 2) first[threadIdx.x].x = 1;
  __syncthreads();
  if (threadIdx.x < 2) second[threadIdx.x] = first[1 - threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = bad ? second[threadIdx.x % 2].w : second[threadIdx.x % 2].x;
}

__global__ void uses_half_a_word(int* data, bool bad) {
  __shared__ __align__(4) short halves[2 * kThreads];
  halves[2 * threadIdx.x] = 1;
  if (!bad) halves[2 * threadIdx.x + 1] = 1;
  __syncthreads();
  data[threadIdx.x] = reinterpret_cast<int*>(halves)[threadIdx.x] + 1;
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
      {"SameValue", "sm_90", "same-value-race", "of the same value", run<all_store>},
      {"SameVector", "sm_90", "same-value-race", "of the same value", run<all_store_a_vector>},
      {"OneOtherValue", "sm_90", "race", "write", run<one_stores_another_value>},
      {"SameValueThenAnother", "sm_90", "race", "write", run<one_stores_again>},
      {"ReadBeforeSameValue", "sm_90", "race", "read", run<one_reads_first>},
      {"ReadByAnotherWave", "sm_90", "race", "read", run<one_wave_is_forgotten>},
      {"LockstepSum", "gfx942", "not-modelled", "lockstep", run<sums_through_volatile>},
      {"LockstepBroadcast", "gfx942", "not-modelled", "lockstep", run<broadcasts_through_volatile>},
      {"NoLockstepOnNvidia", "sm_90", "race", "shared sums", run<sums_through_volatile>},
      {"Padding", "sm_90", "uninitialised-shared", "shared (first|second)", run<copies_padding>},
      {"CopyOfAnUnwrittenField", "sm_90", "uninitialised-shared", "shared second",
       run<copies_an_unwritten_field>},
      {"HalfAWord", "sm_90", "uninitialised-shared", "shared halves", run<uses_half_a_word>},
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
