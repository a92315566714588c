// Barriers, shuffles and progress.
#include <hip/hip_runtime.h>

#include "twins.hpp"

namespace {

template <auto kKernel, int kThreads = 128>
void run(bool bad) {
  hipLaunchKernelGGL(kKernel, 2, kThreads, 0, nullptr, device_zeros(128), bad);
}

__global__ void barrier_in_a_branch(int* /*data*/, bool bad) {
  if ((bad ? threadIdx.x : blockIdx.x) % 2 == 0) {  // NOLINT(bugprone-branch-clone)
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void idle_threads_leave(int* /*data*/, bool bad) {
  if (bad && threadIdx.x >= 100) return;
  __syncthreads();
}

__global__ void full_mask(int* /*data*/, bool bad) {
  __shfl_xor_sync(bad ? 0xffffffff : ~0ULL, 1, 1);
}

__global__ void mask_names_others(int* /*data*/, bool bad) {
  if (threadIdx.x % 32 < 16) __ballot_sync(bad ? 0xffffffff : 0xffff, true);
  __syncthreads();
}

__global__ void source_has_left(int* /*data*/, bool bad) {
  if (threadIdx.x % 64 < 32) __shfl_xor(1, bad ? 32 : 16);
}

__global__ void shuffle_width(int* /*data*/, bool bad) { __shfl_down(1, 1, bad ? 64 : warpSize); }

__global__ void waits_for_a_flag(int* data, bool bad) {
  if (threadIdx.x == 0 && !bad) atomicExch(&data[blockIdx.x], 1);
  while (threadIdx.x == 64 && atomicAdd(&data[blockIdx.x], 0) == 0) continue;
}

__global__ void counts_in_registers(int* data, bool bad) {
  unsigned state = 1;
  while (state != 0) state *= bad ? 3 : 2;  // an odd number never wraps to 0
  if (blockIdx.x == 0) data[0] = 1;
}

__global__ void uses_assembly(int* /*data*/, bool bad) {
  if (bad) asm volatile("bar.sync 0;");
}

__global__ void traps(int* /*data*/, bool bad) {
  if (bad) __trap();
}

__global__ void mask_names_leavers(int* /*data*/, bool bad) {
  if (threadIdx.x % 64 >= 48) return;
  __shfl_xor_sync(bad ? ~0ULL : ~0ULL >> 16, 1, 1);
}

__global__ void masks_overlap(int* /*data*/, bool bad) {
  const bool is_low = threadIdx.x % 64 < 32;
  __ballot_sync(is_low ? (bad ? ~0ULL : ~0ULL >> 32) : ~0ULL << 32, true);
}

__global__ void casts(int* data, bool bad) {
  data[threadIdx.x + 64 * blockIdx.x] = static_cast<int>((bad ? 5e7F : 2e7F) * blockDim.x);
}

__global__ void shifts(int* data, bool bad) {
  data[threadIdx.x + 64 * blockIdx.x] = static_cast<int>((1U << (bad ? blockDim.x : 31)) - 1);
}

__global__ void works_for_long(int* data, bool bad) {
  for (int i = 0; i < (bad ? 1 << 27 : 1 << 10); ++i)
    static_cast<volatile int*>(data)[blockIdx.x] = i;
}

__global__ void allocates(int* /*data*/, bool bad) {
  if (bad) free(malloc(4));
}

__global__ void multiplies(int* /*data*/, bool bad) {
  __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(0, 0, kcts::emu::Float4{}, 0, 0, bad ? 1 : 0);
}

__global__ void multiplies_in_some_lanes(int* /*data*/, bool bad) {
  if (!bad || threadIdx.x < 16)
    __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(0, 0, kcts::emu::Float4{}, 0, 0, 0);
}

template <bool kInSomeLanes>
__global__ void multiplies_on_rdna3(int* /*data*/, bool bad) {
  using Halves = uint16_t __attribute__((vector_size(32)));
  using Sums = float __attribute__((vector_size(32)));
  const Halves line = {static_cast<uint16_t>(threadIdx.x % (bad ? 32 : 16))};
  if (bad && kInSomeLanes && threadIdx.x >= 16) return;
  [[maybe_unused]] const Sums sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(line, line, Sums{});
}

}  // namespace

std::vector<Twins> thread_twins() {
  return {{"BarrierDivergence", "sm_90", "barrier-divergence",
           "twins.cu:15.*twins.cu:17|twins.cu:17.*twins.cu:15", run<barrier_in_a_branch>},
          {"EarlyExit", "sm_90", "early-exit", "28 of 128 threads.*portability hazard",
           run<idle_threads_leave>},
          {"MaskOf32On64", "gfx942", "wave-mask", "lane 32 of a wave of 64.*0xffffffff",
           run<full_mask>},
          {"MaskNamesOthers", "sm_90", "wave-mask", "names lane 16", run<mask_names_others>},
          {"SourceHasLeft", "gfx942", "wave-source", "reads lane 32, which has exited",
           run<source_has_left>},
          {"WidthPastTheWave", "gfx1100", "wave-source", "width is 64", run<shuffle_width>},
          {"Spin", "gfx942", "never-ends", "thread .64,0,0.", run<waits_for_a_flag>},
          {"LoopWithNoAccess", "sm_90", "never-ends", "without touching memory",
           run<counts_in_registers, 1>},
          {"Assembly", "sm_90", "not-modelled", "inline assembly", run<uses_assembly>},
          {"HipMaskNamesLeavers", "gfx942", "wave-mask", "names lane 48, which has exited",
           run<mask_names_leavers>},
          {"HipMasksOverlap", "gfx942", "wave-mask", "names lane 32", run<masks_overlap>},
          {"CastOutOfRange", "sm_90", "not-modelled", "cannot hold the value", run<casts, 64>},
          {"ShiftTooFar", "sm_90", "not-modelled", "shift by", run<shifts, 32>},
          {"LongButNotEndless", "sm_90", "not-modelled", "more than 67108864 steps",
           run<works_for_long, 1>},
          {"DeviceHeap", "sm_90", "not-modelled", "malloc", run<allocates>},
          {"MfmaLanePattern", "gfx942", "not-modelled", "permutes", run<multiplies>},
          {"MfmaInSomeLanes", "gfx942", "not-modelled", "only some lanes",
           run<multiplies_in_some_lanes>},
          {"WmmaHalvesDiffer", "gfx1100", "not-modelled", "differ between the halves",
           run<multiplies_on_rdna3<false>>},
          {"WmmaInSomeLanes", "gfx1100", "not-modelled", "only some lanes",
           run<multiplies_on_rdna3<true>>},
          {"Trap", "sm_90", "error", "__trap", run<traps>}};
}
