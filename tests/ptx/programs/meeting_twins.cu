// Barriers, masks, progress, and the scopes and orders of atomics.
#include "twins.cuh"

namespace {

/// Splits the block where the kernel is bad, and the grid where it is not.
__device__ bool is_first_half(bool bad) { return bad ? threadIdx.x < 64 : blockIdx.x == 0; }

__global__ void barrier_in_each_arm(int* data, bool bad) {
  if (is_first_half(bad)) {
    atomicAdd(data, 1);
    __syncthreads();  // here
    atomicOr(data, 1);
  } else {
    __syncthreads();  // here
    atomicMax(data, 2);
  }
}

__global__ void skips_an_iteration(const int* data, bool bad) {
#pragma unroll 1
  for (int i = 0; i < 2 + data[0]; ++i) {
    if (is_first_half(bad) != (i == 0)) __syncthreads();  // here
  }
}

__device__ __noinline__ void called_barrier() {
  __syncthreads();  // here
}

__global__ void calls_from_two_places(int* data, bool bad) {
  if (is_first_half(bad)) {
    called_barrier();
    atomicOr(data, 1);
  } else {
    atomicAdd(data, 1);
    called_barrier();
    atomicMax(data, 1);
  }
}

__global__ void names_another_barrier(int* /*data*/, bool bad) {
  asm volatile("bar.sync %0, 128;" ::"r"(bad && threadIdx.x < 32 ? 2 : 1));  // here
}

__global__ void counts_differently(int* /*data*/, bool bad) {
  asm volatile("bar.sync 1, %0;" ::"r"(bad && threadIdx.x < 96 ? 128 : 64));  // here
}

__global__ void consumer_arrives(int* data, bool bad) {
  __shared__ int handed[64];
  if (threadIdx.x < 64) handed[threadIdx.x] = 1;  // here
  if (threadIdx.x < 64 || bad) {  // NOLINT(bugprone-branch-clone): the assembly differs
    asm volatile("bar.arrive 1, 128;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 128;" ::: "memory");
  }
  if (threadIdx.x >= 64) data[threadIdx.x] = handed[threadIdx.x - 64];  // here
}

__global__ void idle_threads_leave(int* /*data*/, bool bad) {
  if (bad && threadIdx.x >= 100) return;
  __syncthreads();  // here
}

__global__ void mask_omits_a_lane(int* data, bool bad) {
  data[threadIdx.x] = __any_sync(bad ? 0x7FFFFFFF : ~0U, 1);  // here
}

__global__ void mask_names_others(int* data, bool bad) {
  if (threadIdx.x % 32 < 16) data[threadIdx.x] = __all_sync(bad ? ~0U : 0xFFFF, 1);  // here
  __syncthreads();
}

__global__ void reads_an_absent_lane(int* data, bool bad) {
  if (threadIdx.x % 32 >= 16) return;
  const int below = __shfl_down_sync(0xFFFF, data[threadIdx.x], 4);
  if (bad || threadIdx.x % 32 < 12) data[threadIdx.x] = below;  // here
}

__global__ void waits_for_a_flag(int* data, bool bad) {
  if (threadIdx.x == 0 && !bad) atomicExch(data, 1);
  while (threadIdx.x == 64 && atomicAdd(data, 0) == 0) continue;  // here
}

/// Every lane takes the lock, so those of one warp wait for each other.
__global__ void locks(int* data, bool bad) {
  while (atomicCAS(data, 0, 1) != 0) continue;  // here
  __threadfence();
  const int turn = ++data[1];
  __threadfence();
  if (!bad || turn != 40) atomicExch(data, 0);
}

__device__ int load(const int* flag, bool acquires) {
  int value = 0;
  if (acquires) asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  if (!acquires) asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}

enum class Slip : char { relaxed_load, relaxed_store, block_scope };

template <Slip kSlip>
__global__ void hands_over(int* data, bool bad) {
  if (blockIdx.x == 1) {
    data[1] = 7;  // here
    if (!bad ||
        kSlip == Slip::relaxed_load) {  // NOLINT(bugprone-branch-clone): the assembly differs
      asm volatile("st.release.gpu.b32 [%0], 1;" ::"l"(data) : "memory");
    } else if (kSlip == Slip::relaxed_store) {
      asm volatile("st.relaxed.gpu.b32 [%0], 1;" ::"l"(data) : "memory");
    } else {
      asm volatile("fence.acq_rel.cta; st.relaxed.gpu.b32 [%0], 1;" ::"l"(data) : "memory");
    }
    return;
  }
  while (load(data, !bad || kSlip != Slip::relaxed_load) == 0) continue;
  expect(data[1] == 7);  // here
}

__global__ void __cluster_dims__(2) swaps_with_its_neighbour(int* data, bool bad) {
  __shared__ int values[kThreads];
  values[threadIdx.x] = 0;
  sync_cluster();
  in_other_block(values)[threadIdx.x] = 1;  // here
  bad ? __syncthreads() : sync_cluster();
  atomicAdd(data, values[threadIdx.x]);  // here
  sync_cluster();
}

__global__ void __cluster_dims__(2) adds_in_one_block(int* data, bool bad) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // here
  bad ? __syncthreads() : sync_cluster();
  atomicAdd(in_other_block(&count), 1);  // here
  sync_cluster();
  if (threadIdx.x == 0) data[blockIdx.x] = count;
}

}  // namespace

std::vector<Twins> meeting_twins() {
  const char* arch = "sm_90";
  const char* divergence = "barrier-divergence";
  return {
      {"TwoBarriers", arch, divergence, "different barriers", run<barrier_in_each_arm, 2>},
      {"OtherIteration", arch, divergence, "different iterations", run<skips_an_iteration, 2>},
      {"OtherCall", arch, divergence, "different calls", run<calls_from_two_places, 2>},
      {"NamedDeadlock", arch, divergence, "for ever", run<names_another_barrier>},
      {"OtherCount", arch, divergence, "expect (64 and 128|128 and 64)", run<counts_differently>},
      {"ArrivalIsNoWait", arch, "race", "handed", run<consumer_arrives>},
      {"EarlyExit", arch, "early-exit", "28 of 128 threads", run<idle_threads_leave>},
      {"MaskOmitsALane", arch, "wave-mask", "lane 31", run<mask_omits_a_lane>},
      {"MaskNamesOthers", arch, "wave-mask", "names lane 16", run<mask_names_others>},
      {"AbsentSource", arch, "wave-source", "lane 12 reads lane 16", run<reads_an_absent_lane>},
      {"Spin", arch, "never-ends", "thread .64,0,0.", run<waits_for_a_flag>},
      {"LockInAWarp", arch, "never-ends", "", run<locks, 1, 64>},
      {"LockAmongBlocks", arch, "never-ends", "", run<locks, 6, 8>},
      {"LoadDoesNotAcquire", arch, "race", "read", run<hands_over<Slip::relaxed_load>, 2, 1>},
      {"StoreDoesNotRelease", arch, "race", "read", run<hands_over<Slip::relaxed_store>, 2, 1>},
      {"FenceOfABlock", arch, "race", "read", run<hands_over<Slip::block_scope>, 2, 1>},
      {"RaceInACluster", arch, "race", "values", run<swaps_with_its_neighbour, 2>},
      {"ClearedInACluster", arch, "race", "count", run<adds_in_one_block, 2>}};
}
