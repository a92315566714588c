// Twins that are compiled for a GPU. A comment "here" marks the lines that a finding may name
// first.
#pragma once

#include "tests/emulator/twins.hpp"

std::vector<Twins> address_twins();
std::vector<Twins> meeting_twins();
std::vector<Twins> async_twins();

constexpr int kThreads = 128;

/// The kernel gets an int for each thread of a block, in global and in dynamic shared memory.
template <auto kKernel, int kBlocks = 1, int kBlockThreads = kThreads>
void run(bool bad) {
  kKernel<<<kBlocks, kBlockThreads, kThreads * sizeof(int)>>>(device_zeros(kThreads), bad);
}

__device__ inline void expect(bool holds) {
  if (!holds) __trap();
}

#ifndef __HIP__

__device__ inline unsigned in_shared(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

__device__ inline void sync_cluster() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

/// The same place in the other block of a cluster of two.
__device__ inline int* in_other_block(int* pointer) {
  return static_cast<int*>(__cluster_map_shared_rank(pointer, blockIdx.x ^ 1));
}

#endif
