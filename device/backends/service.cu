#include <kcts/kernel.hpp>

#include "device/backends/service.hpp"

namespace kcts::service {

KCTS_KERNEL void service_words_kernel(const Words args) {
  unsigned long long matches = 0;
  const uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < args.count; i += threads) {
    const uint32_t word = args.first + static_cast<uint32_t>(i) * args.step;
    if (args.matches == nullptr) {
      args.words[i] = word;
    } else if (args.words[i] == word) {
      ++matches;
    }
  }
  if (matches != 0) atomicAdd(args.matches, matches);
}

KCTS_KERNEL void service_delay_kernel(const Delay args) {
  uint32_t state = threadIdx.x + 1;
  for (uint32_t round = 0; round < args.rounds; ++round) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  }
  if (state == 0) *args.never_written = state;  // a xorshift is never 0, but no compiler knows
}

}  // namespace kcts::service
