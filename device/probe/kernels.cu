#include "device/probe/instructions.cuh"

namespace kcts::probe {

KCTS_KERNEL void probe_facts_kernel(const Args args) {
  auto& facts = *static_cast<Facts*>(args.data);
  const int lanes = __popcll(__ballot_sync(kAllLanes, true));
  add_pair_natively(Type::f16, &facts.pair_sums[0], 0x40003C00);
  add_pair_natively(Type::bf16, &facts.pair_sums[1], 0x40003F80);
  if (threadIdx.x != 0) return;
  facts.lanes = lanes;
  describe(facts);
  atomicAdd(&facts.atomic_sum, facts.subnormal);
  facts.doubled = __fmul_rn(facts.subnormal, facts.to_convert[0] + 1);
}
KCTS_EXPORT(probe_facts_kernel);

/// The word is set only if the whole grid ran, and the end of its shared memory holds a value.
KCTS_KERNEL void probe_reach_kernel(const Args args) {
  extern __shared__ uint32_t probe_shared[];
  if (blockIdx.x != args.last_block[0] || blockIdx.y != args.last_block[1] ||
      blockIdx.z != args.last_block[2] || threadIdx.x != args.last_thread[0] ||
      threadIdx.y != args.last_thread[1] || threadIdx.z != args.last_thread[2]) {
    return;
  }
  uint32_t word = 1;
  if (args.shared_words > 0) {
    volatile uint32_t* last = &probe_shared[args.shared_words - 1];
    *last = word;
    word = *last;
  }
  *static_cast<uint32_t*>(args.data) = word;
}
KCTS_EXPORT(probe_reach_kernel);

/// A block is one wave.
template <class Multiply>
static __device__ __forceinline__ void run_dot(const Args& args, Multiply multiply) {
  Dot& dot = static_cast<Dot*>(args.data)[blockIdx.x];
  const float sum = multiply(dot);
  __syncthreads();  // every lane has read the old sum
  if (threadIdx.x == 0) dot.sum = sum;
}

KCTS_KERNEL void probe_fp8_dot_kernel(const Args args) { run_dot(args, fp8_dot); }
KCTS_EXPORT(probe_fp8_dot_kernel);
KCTS_KERNEL void probe_f16_dot_kernel(const Args args) { run_dot(args, f16_dot); }
KCTS_EXPORT(probe_f16_dot_kernel);

}  // namespace kcts::probe
