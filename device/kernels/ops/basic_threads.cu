// Barriers, shuffles and votes.
#include "device/kernels/basics.cuh"

namespace kcts::kernels::basics {

static __device__ __forceinline__ void hand_over(const Rounds& args, uint32_t* slots) {
  const uint32_t thread = threadIdx.x;
  const uint32_t threads = blockDim.x;
  for (uint32_t round = 0; round < args.rounds; ++round) {
    const uint32_t i = (blockIdx.x * args.rounds + round) * threads + thread;
    const bool is_late = thread / 32 == round % ((threads + 31) / 32);
    uint32_t word = marker(i);
#pragma unroll 1
    for (int step = 0; is_late && step < 256; ++step) word = marker(word);
    slots[thread] = word;
    if (args.within_wave) {
      __syncwarp();
      args.y[i] = slots[thread - thread % 32 + (thread + 1 + round) % 32];
      __syncwarp();
    } else {
      __syncthreads();
      args.y[i] = slots[(thread + 32 * (round + 1) + 1) % threads];
      __syncthreads();
    }
  }
}

KCTS_KERNEL void basic_barrier_kernel(const Rounds args) {
  if (args.slots == nullptr) return hand_over(args, dynamic_room<uint32_t>());
  hand_over(args, args.slots + size_t{blockIdx.x} * blockDim.x);
}
KCTS_EXPORT(basic_barrier_kernel);

template <class T>
static __device__ __forceinline__ void shuffle_all_ways(T* y, T value, Shuffle kind, int width) {
  const auto lane = static_cast<int>(threadIdx.x % warpSize);
  const auto present = static_cast<int>(least(warpSize, blockDim.x - (threadIdx.x - lane)));
  const LaneMask wave = lane_range(0, present);
#pragma unroll 1
  for (int i = 0; i < width; ++i) {
    if (kind == Shuffle::broadcast) y[i] = __shfl_sync(wave, value, i, width);
    if (kind == Shuffle::index) y[i] = __shfl_sync(wave, value, lane + i, width);
    if (kind == Shuffle::up) y[i] = __shfl_up_sync(wave, value, i, width);
    if (kind == Shuffle::down) y[i] = __shfl_down_sync(wave, value, i, width);
    if (kind == Shuffle::butterfly) y[i] = __shfl_xor_sync(wave, value, i, width);
  }
}

KCTS_KERNEL void basic_shuffle_kernel(char* const y, const int bytes, const Shuffle kind,
                                      const int width) {
  const auto thread = static_cast<uint32_t>(first_thread());
  const uint32_t low = marker(2 * thread);
  if (bytes == 4) return shuffle_all_ways(&element<uint32_t>(y, thread * width), low, kind, width);
  using Long = unsigned long long;
  shuffle_all_ways(&element<Long>(y, thread * width), Long{marker(2 * thread + 1)} << 32 | low,
                   kind, width);
}
KCTS_EXPORT(basic_shuffle_kernel);

KCTS_KERNEL void basic_vote_kernel(const View x, const View y, const Vote kind, const int width) {
  const int first = static_cast<int>(threadIdx.x % warpSize) / width * width;
  const LaneMask group = lane_range(first, width);
  for (int64_t round = 0; round < x.rows; ++round) {
    const bool says_yes = load_bits(x, round, threadIdx.x) != 0;
    auto& result = *reinterpret_cast<uint64_t*>(address_of(y, round, threadIdx.x));
    // Whether the bits of other groups are set is the vendor's affair.
    if (kind == Vote::ballot) result = (__ballot_sync(group, says_yes) & group) >> first;
    if (kind == Vote::any) result = __any_sync(group, says_yes) != 0 ? 1 : 0;
    if (kind == Vote::all) result = __all_sync(group, says_yes) != 0 ? 1 : 0;
  }
}
KCTS_EXPORT(basic_vote_kernel);

}  // namespace kcts::kernels::basics
