// Races between blocks, and the idioms that hand data from one block to another.
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

constexpr int kThreads = 96;

struct Board {
  int counter;
  int other;
  int total;
  int parts[1024];
  int flags[128];
};

template <auto kKernel, int kBlocks = 4>
void run(bool bad) {
  hipLaunchKernelGGL(kKernel, kBlocks, kThreads, 0, nullptr, device_zeros<Board>(1), bad);
}

__device__ int load(const int& value) { return *static_cast<const volatile int*>(&value); }
__device__ void store(int& place, int value) { *static_cast<volatile int*>(&place) = value; }
__device__ void expect(bool holds) {
  if (!holds) __trap();
}

__global__ void races_beside_an_atomic(Board* board, bool bad) {
  if (threadIdx.x != 0) return;
  const int ticket = atomicAdd(&board->counter, 1);
  board->parts[bad ? 0 : blockIdx.x] = ticket;
  __threadfence_block();
  atomicAdd(&board->counter, 1);
}

// A block that began after another had ended would be ordered after it.
__global__ void races_between_two_counts(Board* board, bool bad) {
  if (threadIdx.x != 0) return;
  board->parts[bad ? 0 : blockIdx.x] = atomicAdd(&board->counter, 1);
  __threadfence();
  atomicAdd(&board->counter, 1);
}

__global__ void ignores_the_result(Board* board, bool bad) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) board->total = 1;
  __threadfence();
  atomicAdd(&board->counter, 1);
  if (blockIdx.x == (bad ? 1 : 0)) board->other = board->total;
}

__global__ void one_block_clears(Board* board, bool bad) {
  if (bad && blockIdx.x == 0 && threadIdx.x == 0) board->counter = 0;
  __syncthreads();
  atomicAdd(&board->counter, 1);
}

__global__ void one_block_reads_the_count(Board* board, bool bad) {
  atomicAdd(&board->counter, 1);
  __syncthreads();
  if (bad && blockIdx.x == 0 && threadIdx.x == 0) board->total = board->counter;
}

__global__ void adds_with_block_scope(Board* board, bool bad) {
  if (blockIdx.x == 2) atomicAdd_block(bad ? &board->counter : &board->other, 1);
  atomicAdd(&board->counter, 1);
}

__global__ void last_block_clears(Board* board, bool bad) {
  if (threadIdx.x != 0) return;
  if (atomicAdd(&board->counter, 1) == static_cast<int>(gridDim.x) - (bad ? 2 : 1))
    board->counter = 0;
}

enum class Slip : char { block_fence, fence_first, no_barrier, other_counter, block_atomic };

/// The reduction of CUDA's programming guide, in which every thread has a part.
template <Slip kSlip, bool kAllFence = false>
__global__ void last_block_sums(Board* board, bool bad) {
  __shared__ bool is_last;
  const auto slips = [=](Slip slip) { return bad && slip == kSlip; };
  if (slips(Slip::fence_first)) __threadfence();
  board->parts[blockIdx.x * kThreads + threadIdx.x] = 1;
  if (kAllFence && !bad) __threadfence();
  if (!slips(Slip::no_barrier)) __syncthreads();
  if (threadIdx.x == 0) {
    if (slips(Slip::block_fence)) {
      __threadfence_block();
    } else if (!kAllFence && !slips(Slip::fence_first)) {
      __threadfence();
    }
    int* counter = slips(Slip::other_counter) ? &board->flags[blockIdx.x] : &board->counter;
    const int before =
        slips(Slip::block_atomic) ? atomicAdd_block(counter, 1) : atomicAdd(counter, 1);
    is_last =
        slips(Slip::other_counter) ? blockIdx.x == 0 : before == static_cast<int>(gridDim.x) - 1;
  }
  __syncthreads();
  if (!is_last) return;
  for (unsigned block = 0; block < gridDim.x; ++block)
    atomicAdd(&board->total, board->parts[block * kThreads + threadIdx.x]);
  if (threadIdx.x == 5) board->counter = 0;
}

__global__ void takes_a_lock(Board* board, bool bad) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(&board->counter, 0, 1) != 0) continue;
  __threadfence();
  for (int i = 0; i < (blockIdx.x == 1 ? 10000 : 1); ++i)
    store(board->total, load(board->total) + 1);  // others try meanwhile
  if (!bad) __threadfence();
  if (blockIdx.x % 2 == 0) atomicExch(&board->counter, 0);
  if (blockIdx.x % 2 != 0) store(board->counter, 0);
}

__global__ void locks_within_the_block(Board* board, bool bad) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  board->parts[bad ? 0 : blockIdx.x] += 1;
  __threadfence_block();
  atomicExch(&lock, 0);
}

/// Each block waits for the one before, with its own shared memory and registers intact.
__global__ void chains_volatile_flags(Board* board, bool bad) {
  __shared__ unsigned own[kThreads];
  const unsigned mark = blockIdx.x * kThreads + threadIdx.x;
  own[threadIdx.x] = mark;
  if (threadIdx.x == 0) {
    while (blockIdx.x > 0 && load(board->flags[blockIdx.x - 1]) == 0) continue;
    board->parts[blockIdx.x + 1] = board->parts[blockIdx.x] + 1;
    if (!bad) __threadfence();
    store(board->flags[blockIdx.x], 1);
    expect(board->parts[blockIdx.x + 1] == static_cast<int>(blockIdx.x) + 1);
  }
  __syncthreads();
  expect(own[threadIdx.x ^ 1] == (mark ^ 1));
}

__global__ void takes_turns(Board* board, bool bad) {
  if (threadIdx.x % 32 != 0) return;
  const int turn = static_cast<int>(threadIdx.x / 32 * gridDim.x + blockIdx.x);
  while (load(board->counter) != turn) continue;
  expect(board->total++ == turn);
  if (!bad) __threadfence();
  store(board->counter, turn + 1);
}

__global__ void counts_through_volatile(Board* board, bool bad) {
  int& count = board->parts[bad ? 0 : blockIdx.x];
  if (threadIdx.x == 0) store(count, load(count) + 1);
}

__device__ void wait_for_the_grid(Board* board, int round, bool fences) {
  __syncthreads();
  if (threadIdx.x == 0) {
    if (fences) __threadfence();
    atomicAdd(&board->counter, 1);
    while (load(board->counter) < round * static_cast<int>(gridDim.x)) continue;
  }
  __syncthreads();
}

__global__ void crosses_grid_barriers(Board* board, bool bad) {
  for (int round = 1; round < 7; round += 2) {
    if (threadIdx.x == 7) board->parts[blockIdx.x] = round;
    wait_for_the_grid(board, round, !bad);
    expect(board->parts[(blockIdx.x + 1) % gridDim.x] == round);
    wait_for_the_grid(board, round + 1, true);
  }
}

__global__ void waits_for_all(Board* board, bool /*bad*/) { wait_for_the_grid(board, 1, true); }

__global__ void waits_for_too_many(Board* board, bool bad) {
  wait_for_the_grid(board, bad ? 2 : 1, true);
}

__global__ void releases_and_acquires(Board* board, bool bad) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 3) {
    board->total = 1;
    __atomic_store_n(&board->counter, 1, __ATOMIC_RELEASE);
    return;
  }
  while (__atomic_load_n(&board->counter, __ATOMIC_RELAXED) == 0) continue;
  if (!bad) __atomic_thread_fence(__ATOMIC_ACQUIRE);
  expect(board->total == 1);
}

}  // namespace

std::vector<Twins> hand_over_twins() {
  return {
      {"RaceBesideAnAtomic", "sm_90", "race", "write", run<races_beside_an_atomic>},
      {"RaceBetweenTwoCounts", "sm_90", "race", "write", run<races_between_two_counts>},
      {"AtomicWhoseResultIsIgnored", "sm_90", "race", "read", run<ignores_the_result>},
      {"OneBlockClearsTheCounter", "gfx942", "race", "atomic update", run<one_block_clears>},
      {"OneBlockReadsTheCounter", "gfx942", "race", "atomic update",
       run<one_block_reads_the_count>},
      {"BlockScopedAtomic", "sm_90", "race", "scope is only its block", run<adds_with_block_scope>},
      {"LastBlockClears", "sm_90", "race", "atomic update", run<last_block_clears>},
      {"LastBlockWithABlockFence", "sm_90", "race", "read",
       run<last_block_sums<Slip::block_fence>>},
      {"LastBlockFencesFirst", "gfx942", "race", "read", run<last_block_sums<Slip::fence_first>>},
      {"LastBlockWithNoBarrier", "sm_90", "race", "read", run<last_block_sums<Slip::no_barrier>>},
      {"LastBlockWithOtherCounters", "sm_90", "race", "read",
       run<last_block_sums<Slip::other_counter>>},
      {"LastBlockWithABlockAtomic", "sm_90", "race", "scope",
       run<last_block_sums<Slip::block_atomic>>},
      {"LastBlockWhereAllFence", "gfx942", "race", "read",
       run<last_block_sums<Slip::fence_first, true>>},
      {"SpinLock", "sm_90", "race", "races with", run<takes_a_lock>},
      {"LockInSharedMemory", "sm_90", "race", "races with", run<locks_within_the_block>},
      {"VolatileFlags", "gfx942", "race", "read", run<chains_volatile_flags, 100>},
      {"VolatileTurns", "sm_90", "race", "races with", run<takes_turns>},
      {"VolatileCounter", "sm_90", "race", "races with", run<counts_through_volatile>},
      {"GridBarrier", "sm_90", "race", "races with", run<crosses_grid_barriers, 8>},
      {"GridPastTheChip", "sm_90", "not-modelled", "wait for more blocks",
       [](bool bad) { bad ? run<waits_for_all, 65>(bad) : run<waits_for_all, 64>(bad); }},
      {"GridDeadlock", "sm_90", "never-ends", "without ending", run<waits_for_too_many>},
      {"RelaxedLoad", "sm_90", "race", "read", run<releases_and_acquires>}};
}
