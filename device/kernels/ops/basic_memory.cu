// Stores, arguments, launches, loads and shared memory.
#include "device/kernels/basics.cuh"

namespace kcts::kernels::basics {

/// Unit `i` of a tensor whose bytes are markers.
template <class Unit>
static __device__ __forceinline__ Unit marked(uint32_t i) {
  struct {
    uint8_t of_unit[sizeof(Unit)];
  } bytes;
  for (uint32_t j = 0; j < sizeof(Unit); ++j)
    bytes.of_unit[j] = static_cast<uint8_t>(marker(i * sizeof(Unit) + j));
  return __builtin_bit_cast(Unit, bytes);
}

/// Calls `visit(Unit(), i)` for this thread's units. The odd ones come after the even ones, so a
/// store that spills to either side leaves a trace. One thread alone reads no index.
template <class Visit>
static __device__ __forceinline__ void for_each_unit(const Accesses& args, Visit visit) {
  const uint32_t thread = args.threads == 1 ? 0 : threadIdx.x;
  const uint32_t evens = (args.count + 1) / 2;
#pragma unroll 1
  for (uint32_t turn = thread; turn < args.count; turn += args.threads) {
    const uint32_t i = turn < evens ? 2 * turn : 2 * (turn - evens) + 1;
    if (args.width == 1) visit(uint8_t(), i);
    if (args.width == 2) visit(uint16_t(), i);
    if (args.width == 4) visit(uint32_t(), i);
    if (args.width == 8) visit(uint64_t(), i);
    if (args.width == 16) visit(uint4(), i);
  }
}

KCTS_KERNEL void basic_store_kernel(const Accesses args) {
  for_each_unit(args, [&](auto unit, uint32_t i) {
    element<decltype(unit)>(args.y, i) = marked<decltype(unit)>(i);
  });
}
KCTS_EXPORT(basic_store_kernel);

KCTS_KERNEL void basic_load_kernel(const Accesses args) {
  for_each_unit(args, [&](auto unit, uint32_t i) {
    element<decltype(unit)>(args.y, i) = element<decltype(unit)>(args.x, i);
  });
}
KCTS_EXPORT(basic_load_kernel);

/// A thread reads only what it wrote itself, so it needs no barrier.
static __device__ __forceinline__ void pass_through(const Accesses& args, char* room) {
  const uint32_t first = blockIdx.x * args.count;
  for_each_unit(args, [&](auto unit, uint32_t i) {
    element<decltype(unit)>(room, i) = marked<decltype(unit)>(first + i);
  });
  for_each_unit(args, [&](auto unit, uint32_t i) {
    element<decltype(unit)>(args.y, first + i) = element<decltype(unit)>(room, i);
  });
}

KCTS_KERNEL void basic_dynamic_shared_kernel(const Accesses args) {
  pass_through(args, dynamic_room<char>());
}
KCTS_EXPORT(basic_dynamic_shared_kernel);

KCTS_KERNEL void basic_static_shared_kernel(const Accesses args) {
  __shared__ uint4 room[kStaticBytes / sizeof(uint4)];
  pass_through(args, reinterpret_cast<char*>(room));
}
KCTS_EXPORT(basic_static_shared_kernel);

/// The numbers are in an order that leaves gaps between them.
KCTS_KERNEL void basic_arguments_kernel(char* const y, const uint32_t count, const uint8_t a,
                                        const uint64_t b, const uint16_t c, const double d,
                                        const uint8_t e, const float f, const uint64_t g,
                                        const Tail tail) {
  uint32_t done = 0;
  const auto put = [&](uint64_t bits, uint32_t bytes) {
    for (uint32_t i = 0; i < bytes && done < count; ++i)
      y[done++] = static_cast<char>(bits >> 8 * i);
  };
  put(a, sizeof a);
  put(b, sizeof b);
  put(c, sizeof c);
  put(__builtin_bit_cast(uint64_t, d), sizeof d);
  put(e, sizeof e);
  put(bits_of(f), sizeof f);
  put(g, sizeof g);
#pragma unroll 1
  for (const uint8_t byte : tail.bytes) put(byte, 1);
}
KCTS_EXPORT(basic_arguments_kernel);

/// Where an index falls in `sizes`, or past the end if it is outside them.
static __device__ __forceinline__ uint32_t place_in(const uint32_t (&sizes)[3], uint3 index) {
  if (index.z >= sizes[0] || index.y >= sizes[1] || index.x >= sizes[2]) return ~0U;
  return (index.z * sizes[1] + index.y) * sizes[2] + index.x;
}

/// A launch of one block reads no block's index, and one of single threads no thread's. A fault in
/// one of the two is then not put down to the other.
KCTS_KERNEL void basic_launch_kernel(const Places args) {
  const uint32_t blocks = args.grid[0] * args.grid[1] * args.grid[2];
  const uint32_t threads = args.threads[0] * args.threads[1] * args.threads[2];
  const bool reads_thread = threads > 1 || blocks == 1;
  const uint3 origin = {0, 0, 0};
  const uint3 ones = {1, 1, 1};
  const uint3 block = blocks > 1 ? uint3{blockIdx.x, blockIdx.y, blockIdx.z} : origin;
  const uint3 grid = blocks > 1 ? uint3{gridDim.x, gridDim.y, gridDim.z} : ones;
  const uint3 thread = reads_thread ? uint3{threadIdx.x, threadIdx.y, threadIdx.z} : origin;
  const uint3 size = reads_thread ? uint3{blockDim.x, blockDim.y, blockDim.z} : ones;
  const uint32_t row = place_in(args.grid, block);
  const uint32_t col = place_in(args.threads, thread);
  if (row >= blocks || col >= threads) return;
  const size_t at = size_t{row} * threads + col;
  args.block[at] = (block.z * grid.y + block.y) * grid.x + block.x;
  args.thread[at] = (thread.z * size.y + thread.y) * size.x + thread.x;
  if (row + 1 < blocks || col + 1 < threads) return;
  const uint32_t sizes[] = {grid.z, grid.y, grid.x, size.z, size.y, size.x};
  for (int i = 0; i < 6; ++i) args.sizes[i] = sizes[i];
}
KCTS_EXPORT(basic_launch_kernel);

}  // namespace kcts::kernels::basics
