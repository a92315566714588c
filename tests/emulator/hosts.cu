#include <numeric>
#include <vector>

#include "hosts.hpp"
#include "twins.hpp"

namespace {

__global__ void adds_wave_size(int* total) {
  __shared__ int size;
  if (threadIdx.x == 1) size = warpSize;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, size);
}

__global__ void reads_shared(int* out, bool writes_first) {
  __shared__ int value;
  if (writes_first) value = 1;
  __syncthreads();
  *out = value;
}

__global__ void calls(void (*during)()) { during(); }

}  // namespace

kcts::emu::Launch launch_that_adds_wave_sizes(int* const* total) {
  const auto entry = [](const void* args) { adds_wave_size(*static_cast<int* const*>(args)); };
  const auto* args = static_cast<const void*>(total);
  return {"adds_wave_size", KCTS_SITE, {4}, {128}, 0, entry, args, sizeof *total, false};
}

// clang-format off
void read_shared(bool writes_first) { reads_shared<<<1, 1>>>(device_zeros(1), writes_first); }
void run_kernel_that_calls(void (*during)()) { calls<<<1, 1>>>(during); }
// clang-format on

int sum_ones_on_the_host(int count) {
  const std::vector<int> ones(count, 1);
  return std::accumulate(ones.begin(), ones.end(), 0);
}
