// Flags and locks, whose atomic loads and stores may be plain instructions on AMD's chips.
#include "tests/ptx/programs/twins.cuh"

namespace {

constexpr int kBlock = 256;
constexpr int kInBlock = __HIP_MEMORY_SCOPE_WORKGROUP;
constexpr int kInDevice = __HIP_MEMORY_SCOPE_AGENT;

struct Tables {
  int lock;
  int total;
  float sum;
  int flags[64];
  int sums[64];
  int prefixes[64];
  int values[kBlock];
};

template <auto kKernel, int kBlocks = 1>
void launch(bool bad) {
  kKernel<<<kBlocks, kBlock>>>(device_zeros<Tables>(1), bad);
}

template <int kScope>
__device__ void wait_for(const int* flag, int value) {
  while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, kScope) < value)  // here
    __builtin_amdgcn_s_sleep(1);
}

template <int kScope>
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it
__device__ void release(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELEASE, kScope);
}

/// One wave fills a buffer and another empties it. A bad kernel says too soon that it is full.
__global__ void pipes_through_shared(Tables* /*tables*/, bool bad) {
  __shared__ int filled;
  __shared__ int emptied;
  __shared__ int buffer[32];
  if (threadIdx.x < 32) filled = emptied = buffer[threadIdx.x] = 0;
  __syncthreads();
  for (int round = 1; round < 5 && threadIdx.x < 32; ++round) {
    wait_for<kInBlock>(&emptied, round - 1);
    if (bad) release<kInBlock>(&filled, round);
    asm volatile("" ::: "memory");
    buffer[threadIdx.x] = round;  // here
    if (!bad) release<kInBlock>(&filled, round);
  }
  for (int round = 1; round < 5 && threadIdx.x >= kBlock - 32; ++round) {
    wait_for<kInBlock>(&filled, round);
    expect(buffer[threadIdx.x % 32] == round || bad);  // here
    release<kInBlock>(&emptied, round);
  }
}

__global__ void waits_on_volatile_shared(Tables* tables, bool bad) {
  volatile __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 70) {
    tables->total = 7;
    __threadfence_block();
    if (!bad) ready = 1;
  }
  if (threadIdx.x != 200) return;
  while (ready == 0) continue;  // here
  __threadfence_block();
  expect(tables->total == 7);
}

__global__ void flags_within_a_block(Tables* tables, bool bad) {
  if (threadIdx.x == 0 && blockIdx.x == (bad ? 1 : 0)) tables->total = 7;  // here
  if (threadIdx.x == 0) release<kInBlock>(&tables->flags[blockIdx.x], 1);
  if (threadIdx.x != 200 || blockIdx.x != 0) return;
  wait_for<kInBlock>(&tables->flags[0], 1);
  tables->sums[0] = tables->total;  // here
}

/// The data goes from wave to wave by a flag in LDS, to another block, and on to another wave.
__global__ void relays(Tables* tables, bool bad) {
  __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0 && blockIdx.x == 1) {
    tables->total = 7;  // here
    release<kInBlock>(&ready, 1);
  } else if (threadIdx.x == 200 && blockIdx.x == 1) {
    if (!bad) wait_for<kInBlock>(&ready, 1);
    release<kInDevice>(&tables->lock, 1);
  } else if (threadIdx.x == 0) {
    wait_for<kInDevice>(&tables->lock, 1);
    release<kInBlock>(&ready, 1);
  } else if (threadIdx.x == 200) {
    wait_for<kInBlock>(&ready, 1);
    tables->sums[0] = tables->total;  // here
  }
}

/// A lane that gets the lock lets go of it before its wave tries again, unless the kernel is bad.
template <bool kIsShared>
__global__ void all_lanes_lock(Tables* tables, bool bad) {
  __shared__ int own_lock;
  if (threadIdx.x == 0) own_lock = 0;
  __syncthreads();
  int* lock = kIsShared ? &own_lock : &tables->lock;
  const auto add_and_unlock = [&] {
    __threadfence();
    tables->total += 1;
    release<kIsShared ? kInBlock : kInDevice>(lock, 0);
  };
  if (threadIdx.x % 32 > 1) return;
  if (bad) {
    while (atomicCAS(lock, 0, 1) != 0) continue;  // here
    return add_and_unlock();
  }
  for (bool is_done = false; __ballot(!is_done) != 0;) {
    if (is_done || atomicCAS(lock, 0, 1) != 0) continue;
    add_and_unlock();
    is_done = true;
  }
}

__global__ void tries_a_lock(Tables* tables, bool bad) {
  if (threadIdx.x != 0 || atomicExch(&tables->lock, 1) != 0) return;
  __threadfence();
  if (bad) release<kInDevice>(&tables->lock, 0);
  tables->total += 1;  // here
  if (!bad) release<kInDevice>(&tables->lock, 0);
}

/// A scan in one pass. A block publishes its sum, and then looks back for a block's prefix.
__global__ void looks_back(Tables* tables, bool bad) {
  __shared__ int number;
  if (threadIdx.x == 0) number = atomicAdd(&tables->lock, 1);
  __syncthreads();
  if (threadIdx.x != 0) return;
  const auto publish = [&](int state) {
    if (bad) __hip_atomic_store(&tables->flags[number], state, __ATOMIC_RELAXED, kInDevice);
    if (!bad) release<kInDevice>(&tables->flags[number], state);
  };
  tables->sums[number] = 1;
  publish(1);
  int prefix = 1;
  for (int before = number - 1; before >= 0; --before) {
    wait_for<kInDevice>(&tables->flags[before], 1);
    const bool is_whole =
        __hip_atomic_load(&tables->flags[before], __ATOMIC_ACQUIRE, kInDevice) == 2;
    prefix += is_whole ? tables->prefixes[before] : tables->sums[before];  // here
    if (is_whole) break;
  }
  tables->prefixes[number] = prefix;
  publish(2);
  expect(prefix == number + 1);
}

/// The compare-and-swap loop of a float's atomic hands nothing over.
__global__ void clears_a_float_sum(Tables* tables, bool bad) {
  if (bad && blockIdx.x == 2 && threadIdx.x == 0) tables->sum = 0;  // here
  __syncthreads();
  if (threadIdx.x % 32 == 0) atomicAdd(&tables->sum, 1.0F);  // here
}

__global__ void last_block_reads_a_sum(Tables* tables, bool bad) {
  if (threadIdx.x != 0) return;
  atomicOr(&tables->total, 1 << blockIdx.x);
  if (!bad) __threadfence();
  if (atomicAdd(&tables->lock, 1) != static_cast<int>(gridDim.x) - 1) return;
  __threadfence();
  expect(tables->total == (1 << gridDim.x) - 1);  // here
}

}  // namespace

std::vector<Twins> flag_twins() {
  const char* arch = "gfx942";
  return {{"PipeThroughShared", arch, "race", "shared", launch<pipes_through_shared>},
          {"VolatileSharedFlag", arch, "never-ends", "thread .200,0,0.",
           launch<waits_on_volatile_shared>},
          {"FlagWithinABlock", arch, "race", "races with", launch<flags_within_a_block, 2>},
          {"Relay", arch, "race", "races with", launch<relays, 2>},
          {"LanesLockInGlobal", arch, "never-ends", "", launch<all_lanes_lock<false>, 3>},
          {"LanesLockInShared", arch, "never-ends", "", launch<all_lanes_lock<true>>},
          {"TryLock", arch, "race", "races with", launch<tries_a_lock, 8>},
          {"LookBack", arch, "race", "read", launch<looks_back, 20>},
          {"FloatSumIsCleared", arch, "race", "races with", launch<clears_a_float_sum, 4>},
          {"LastBlockReadsASum", arch, "race", "atomic update", launch<last_block_reads_a_sum, 4>}};
}
