// Barriers and votes that are reached by way of calls and loops.
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

template <auto kKernel>
void run(bool bad) {
  hipLaunchKernelGGL(kKernel, 2, 128, 0, nullptr, bad);
}

/// Splits the block where the kernel is bad, and the grid where it is not.
__device__ bool is_first_half(bool bad) { return bad ? threadIdx.x < 64 : blockIdx.x == 0; }

__device__ __forceinline__ void inlined_barrier() { __syncthreads(); }
__device__ __attribute__((noinline)) void called_barrier() { __syncthreads(); }
__device__ void nested_barrier() { called_barrier(); }
__device__ int count_lanes() { return __popcll(__ballot(1)); }

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression): the arms are alike on purpose

template <auto kBarrier>
__global__ void calls_from_two_places(bool bad) {
  if (is_first_half(bad)) {
    kBarrier();
  } else {
    kBarrier();
  }
}

__global__ void calls_a_lambda(bool bad) {
  const auto wait = [] { __syncthreads(); };
  if (is_first_half(bad)) return wait();
  wait();
}

__global__ void calls_in_an_expression(bool bad) {
  is_first_half(bad) ? nested_barrier() : nested_barrier();
}

__global__ void skips_an_iteration(bool bad) {
  for (int i = 0; i < 2; ++i) {
    if (is_first_half(bad) == (i == 0)) continue;
    inlined_barrier();
  }
}

// The compiler may copy the barrier into both arms of the branches around it.
__global__ void branches_around_a_barrier(bool bad) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  if (bad && threadIdx.x == 1) nested_barrier();
  if (!bad || threadIdx.x != 1) nested_barrier();
  if (threadIdx.x == 0) value = 2;
}

__global__ void parts_in_an_expression(bool bad) {
  const bool is_odd = (bad ? threadIdx.x : blockIdx.x) % 2 != 0;
  if ((is_odd ? count_lanes() : 64) + count_lanes() != 128) __trap();
}

__global__ void votes_as_it_leaves(bool bad) {
  for (unsigned i = 0;; ++i) {
    if (i == (bad ? threadIdx.x : blockIdx.x) % 2) {
      count_lanes();
      break;
    }
  }
}

__global__ void jumps_back(bool bad) {
  unsigned turns = threadIdx.x % 2;
again:
  if (bad) count_lanes();
  if (turns-- > 0) goto again;
  __shfl_xor_sync(~0ULL, 1, 1);
}

__global__ void shuffles_in_both_arms(bool bad) {
  if ((bad ? threadIdx.x : blockIdx.x) % 2 == 0) {
    __shfl_xor_sync(~0ULL, 1, 2);
  } else {
    __shfl_xor_sync(~0ULL, 1, 2);
  }
}

// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

}  // namespace

std::vector<Twins> path_twins() {
  const char* divergence = "barrier-divergence";
  return {
      {"InlinedHelper", "sm_90", divergence, "different calls",
       run<calls_from_two_places<inlined_barrier>>},
      {"CalledHelper", "gfx942", divergence, "different calls",
       run<calls_from_two_places<called_barrier>>},
      {"NestedHelpers", "sm_90", divergence, "different calls",
       run<calls_from_two_places<nested_barrier>>},
      {"Lambda", "sm_90", divergence, "different calls", run<calls_a_lambda>},
      {"HelperInAnExpression", "sm_90", divergence, "different calls", run<calls_in_an_expression>},
      {"OtherIteration", "gfx942", divergence, "different iterations", run<skips_an_iteration>},
      {"BranchesAround", "sm_90", divergence, "different calls", run<branches_around_a_barrier>},
      {"PartsInAnExpression", "gfx942", "not-modelled", "within one expression",
       run<parts_in_an_expression>},
      {"VoteOnTheWayOut", "gfx942", "not-modelled", "out of a loop", run<votes_as_it_leaves>},
      {"BackwardGoto", "gfx942", "not-modelled", "goto", run<jumps_back>},
      {"HipMaskAcrossArms", "gfx942", "wave-mask", "does not make this call",
       run<shuffles_in_both_arms>}};
}
