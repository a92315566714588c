// Lets Clang compile the twins of the source emulator and of PTX for AMD's chips, with no ROCm.
#pragma once

#include <cassert>
#include <cstdio>
#include <vector>

#include <kcts/amd/prelude.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)

extern "C" {
int hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                    void* stream);
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);
int hipMalloc(void** to, size_t bytes);
int hipMemset(void* data, int value, size_t bytes);
int hipFree(void* data);
}

#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#define cudaMalloc(to, bytes) hipMalloc(reinterpret_cast<void**>(to), bytes)
#define cudaMallocManaged cudaMalloc
#define cudaMemset hipMemset
#define cudaFree hipFree
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __trap __builtin_trap

KCTS_AMD void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
KCTS_AMD void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
KCTS_AMD uint64_t __ballot(bool vote) { return __ballot_sync(~uint64_t{0}, vote); }
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it
KCTS_AMD int atomicAdd_block(int* to, int value) {
  return __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
