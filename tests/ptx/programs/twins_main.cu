// twins: lists them. twins bad|mended NAME...: runs these. twins order: prints a schedule.
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "twins.cuh"

namespace {

__global__ void takes_tickets(int* count) {
  printf("%u.%u:%d ", blockIdx.x, threadIdx.x, atomicAdd(count, 1));
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string_view> arguments(words + 1, words + count);
  if (count == 2 && arguments[0] == "order") takes_tickets<<<4, kThreads>>>(device_zeros(1));
  for (const auto& family :
       {address_twins(), meeting_twins(), async_twins(), memory_twins(), hand_over_twins()}) {
    for (const Twins& twins : family) {
      if (arguments.empty()) std::printf("%s\t%s\t%s\n", twins.name, twins.kind, twins.evidence);
      if (std::find(arguments.begin(), arguments.end(), twins.name) != arguments.end())
        twins.run(arguments[0] == "bad");
    }
  }
  return arguments.empty() || cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
