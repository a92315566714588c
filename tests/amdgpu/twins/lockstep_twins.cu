// What lockstep orders and what it does not, barriers, and atomics that compilers widen.
#include "tests/ptx/programs/twins.cuh"

namespace {

constexpr int kWaves = 4;
constexpr int kBlock = kWaves * 64;

template <auto kKernel, int kBlocks = 1, int kBlockThreads = kBlock>
void launch(bool bad) {
  kKernel<<<kBlocks, kBlockThreads>>>(device_zeros(2 * kBlock), bad);
}

/// The last steps of a reduction have no barrier. A bad one counts on twice as many lanes.
__global__ void ends_a_sum_in_lockstep(int* data, bool bad) {
  __shared__ int sums[kBlock];
  volatile int* shared = sums;
  shared[threadIdx.x] = 1;  // here
  __syncthreads();
  for (unsigned offset = kBlock / 2; offset > 0; offset /= 2) {
    if (threadIdx.x < offset)
      shared[threadIdx.x] = shared[threadIdx.x] + shared[threadIdx.x + offset];  // here
    if (offset > (bad ? 2 : 1) * warpSize) __syncthreads();
  }
  if (threadIdx.x == 0) data[0] = shared[0];
  expect(bad || threadIdx.x != 0 || shared[0] == kBlock);
}

__global__ void swaps_within_a_wave(int* data, bool bad) {
  __shared__ int tile[kBlock];
  for (int round = 0; round < 3; ++round) {
    tile[threadIdx.x] = data[threadIdx.x] + round;  // here
    __syncwarp();
    data[threadIdx.x] = tile[threadIdx.x ^ (bad ? warpSize : warpSize - 1)];  // here
    __syncwarp();
  }
}

__global__ void lacks_the_second_barrier(int* data, bool bad) {
  __shared__ int tile[kBlock];
  for (int round = 0; round < 2 + data[kBlock]; ++round) {
    tile[threadIdx.x] = round;  // here
    __syncthreads();
    data[threadIdx.x] += tile[kBlock - 1 - threadIdx.x];  // here
    if (!bad) __syncthreads();
  }
}

__global__ void lanes_store_to_one_place(int* data, bool bad) {
  data[threadIdx.x / 2] = static_cast<int>(bad ? threadIdx.x : threadIdx.x / 2);  // here
}

__global__ void lanes_store_over_each_other(int* data, bool bad) {
  using Pair = int __attribute__((ext_vector_type(2), aligned(4)));
  *reinterpret_cast<Pair*>(data + threadIdx.x * (bad ? 1 : 2)) = {1, 2};  // here
}

__global__ void lanes_count_in_global(int* data, bool bad) {
  data[bad ? threadIdx.x / 4 : threadIdx.x] += 1;  // here
}

__global__ void lanes_count_in_shared(int* data, bool bad) {
  __shared__ int counts[32];
  counts[threadIdx.x] = 0;
  __syncwarp();
  counts[data[threadIdx.x] + (bad ? 0 : threadIdx.x)] += 1;  // here
  __syncwarp();
  data[threadIdx.x] = counts[threadIdx.x];
}

/// Every lane adds its wave's total, which is meant to count once; or if bad, its own part.
template <bool kIsBad>
__global__ void lanes_add_their_total(int* data) {
  int part = data[threadIdx.x + 1] + 1;
  if (!kIsBad) part += __builtin_amdgcn_ds_bpermute(4 * static_cast<int>(threadIdx.x ^ 1), part);
  data[threadIdx.x / 2] += part;  // here
}

void add_a_total(bool bad) {
  (bad ? lanes_add_their_total<true> : lanes_add_their_total<false>)<<<1, 2>>>(device_zeros(3));
}

__global__ void clears_a_histogram(int* data, bool bad) {
  __shared__ int counts[kBlock];
  counts[threadIdx.x] = 0;  // here
  if (!bad) __syncthreads();
  atomicAdd(&counts[data[threadIdx.x]], 1);  // here
  __syncthreads();
  data[threadIdx.x] = counts[threadIdx.x];
}

__global__ void reads_a_count_too_soon(int* data, bool bad) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  data[threadIdx.x] = atomicAdd(&count, data[threadIdx.x] + 1);  // here
  if (!bad) __syncthreads();
  data[kBlock + threadIdx.x] = count;  // here
}

/// It looks before it makes the atomic, and a bad kernel makes a store instead.
__global__ void tests_before_an_atomic(const int* data, bool bad) {
  __shared__ int most;
  if (threadIdx.x == 0) most = 0;
  __syncthreads();
  const int value = data[threadIdx.x] + static_cast<int>(threadIdx.x);
  if (__hip_atomic_load(&most, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) < value) {  // here
    if (bad) most = value;                                                                 // here
    if (!bad) atomicMax(&most, value);
  }
  __syncthreads();
  expect(bad || most == kBlock - 1);
}

/// All waves load the elements that the first updates. Only in a bad kernel do the others use them.
__global__ void has_spare_waves(int* data, bool bad) {
  int value = data[threadIdx.x % 32];  // here
  asm volatile("" : "+v"(value));
  if (threadIdx.x < (bad ? kBlock : 32)) data[threadIdx.x] = value + 1;  // here
}

template <int kStaying>
__global__ void leaves_early(int* data, bool bad) {
  if (bad && threadIdx.x >= kStaying) return;
  data[threadIdx.x] = 1;
  __syncthreads();  // here
  data[kBlock + threadIdx.x] = data[0];
}

template <int kInside>
__global__ void meets_in_a_branch(int* data, bool bad) {
  if (!bad || threadIdx.x < kInside) {
    data[threadIdx.x] = 1;
    __syncthreads();  // here
  }
  atomicAdd(&data[kBlock], 1);
  __syncthreads();  // here
}

/// Half the waves run one barrier behind the others. A bad kernel never makes up for it.
__global__ void staggers_its_waves(int* data, bool bad) {
  const bool is_late = __builtin_amdgcn_readfirstlane(threadIdx.x) >= kBlock / 2;
  if (is_late) __builtin_amdgcn_s_barrier();  // here
  for (int i = 0; i < 3 + data[kBlock]; ++i) {
    data[threadIdx.x] += i;
    __syncthreads();  // here
  }
  if (!is_late && !bad) __builtin_amdgcn_s_barrier();
}

template <class T>
__device__ void add(T* to, T value) {
  __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // here
}

/// One wave adds to the even elements, and another stores to the odd ones; or if bad, to the even.
template <class T>
__global__ void adds_beside_a_store(int* data, bool bad) {
  T* elements = reinterpret_cast<T*>(data) + 2 * (threadIdx.x % 32);
  if (threadIdx.x < 64) add<T>(elements, 3);
  if (threadIdx.x >= kBlock - 32) elements[bad ? 0 : 1] = 5;  // here
}

__global__ void sets_bits_beside_a_store(int* data, bool bad) {
  auto* bytes = reinterpret_cast<unsigned char*>(data) + 2 * (threadIdx.x % 32);
  if (threadIdx.x < 64)
    __hip_atomic_fetch_or(bytes, 2, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // here
  if (threadIdx.x >= kBlock - 32) bytes[bad ? 0 : 1] = 5;                         // here
}

}  // namespace

std::vector<Twins> lockstep_twins() {
  const char* arch = "gfx942";
  const char* divergence = "barrier-divergence";
  return {
      {"SumInLockstep", arch, "race", "shared", launch<ends_a_sum_in_lockstep>},
      {"SwapWithinAWave", arch, "race", "shared", launch<swaps_within_a_wave>},
      {"SecondBarrier", arch, "race", "shared", launch<lacks_the_second_barrier>},
      {"LanesStoreToOnePlace", arch, "race", "thread .1,0,0.*thread .0,0,0.",
       launch<lanes_store_to_one_place, 1, 32>},
      {"LanesOverlap", arch, "race", "8-byte write", launch<lanes_store_over_each_other, 1, 32>},
      {"LanesCountInGlobal", arch, "race", "update is lost", launch<lanes_count_in_global, 1, 32>},
      {"LanesCountInShared", arch, "race", "update is lost", launch<lanes_count_in_shared, 1, 32>},
      {"LanesAddTheirTotal", arch, "race", "update is lost", add_a_total},
      {"HistogramIsCleared", arch, "race|uninitialised-shared", "shared",
       launch<clears_a_histogram>},
      {"CountIsReadTooSoon", arch, "race", "atomic update", launch<reads_a_count_too_soon>},
      {"TestBeforeAnAtomic", arch, "race", "write", launch<tests_before_an_atomic>},
      {"SpareWaves", arch, "race", "read", launch<has_spare_waves>},
      {"LanesLeave", arch, "early-exit", "6 of 256 threads, the first being .250,",
       launch<leaves_early<250>>},
      {"WavesLeave", arch, "early-exit", "128 of 256 threads", launch<leaves_early<128>>},
      {"LanesAndWavesLeave", arch, "early-exit", "156 of 256 threads", launch<leaves_early<100>>},
      {"LanesSkipABarrier", arch, divergence, "different barriers", launch<meets_in_a_branch<250>>},
      {"WavesSkipABarrier", arch, divergence, "different barriers", launch<meets_in_a_branch<128>>},
      {"StaggeredWaves", arch, divergence, "different barriers", launch<staggers_its_waves>},
      {"BesideAHalf", arch, "race", "races with", launch<adds_beside_a_store<_Float16>>},
      {"BesideAShort", arch, "race", "races with", launch<adds_beside_a_store<short>>},
      {"BesideAByte", arch, "race", "races with", launch<sets_bits_beside_a_store>}};
}
