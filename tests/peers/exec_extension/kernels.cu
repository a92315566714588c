// Includes none of PyTorch's headers, which nvcc takes a minute to read.
#include <cassert>
#include <cstdint>

namespace {

__global__ void gather(const float* table, const int64_t* indices, float* output, int64_t rows,
                       int64_t cols, int64_t total, bool checks_the_end) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (checks_the_end && i >= total) return;
  const int64_t row = indices[i / cols];  // overruns
  assert(row < rows);
  output[i] = table[row * cols + i % cols];
}

}  // namespace

void launch_gather(const float* table, const int64_t* indices, float* output, int64_t rows,
                   int64_t cols, int64_t total, bool checks_the_end, int threads,
                   cudaStream_t stream) {
  gather<<<(total + threads - 1) / threads, threads, 0, stream>>>(table, indices, output, rows,
                                                                  cols, total, checks_the_end);
}
