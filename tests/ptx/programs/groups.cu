// Cooperative groups, and libcu++'s barriers, pipelines and atomics.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "checked.cuh"

namespace {

namespace cg = cooperative_groups;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int kThreads = 128;
constexpr int kBlocks = 4;
constexpr int kCount = kBlocks * kThreads;

__device__ int rank() { return static_cast<int>(cg::grid_group::thread_rank()); }

/// A __shared__ variable may not have a constructor.
template <class T>
__device__ T& in_shared_memory() {
  alignas(T) __shared__ char bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

template <int kSize>
__global__ void reduces_and_scans_tiles(const int* in, int* out) {
  const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
  const int value = in[rank()];
  const int sum = cg::reduce(tile, value, cg::plus<int>());
  out[rank()] = sum + 3 * cg::exclusive_scan(tile, value) + 5 * tile.shfl(value, 1);
}

template <int kSize>
int of_tile(int i) {
  const int first = i - i % kSize;
  return sum_of(first, first + kSize) + 3 * sum_of(first, i) + 5 * scattered(first + 1);
}

__global__ void scans_coalesced(const int* in, int* out) {
  const int value = in[rank()];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const cg::coalesced_group alike = cg::labeled_partition(warp, value & 3);
  const int sum = cg::reduce(alike, static_cast<float>(value), cg::plus<float>());
  out[rank()] = sum + 3 * cg::inclusive_scan(alike, value);
}

int of_coalesced(int i) {
  int result = 0;
  for (int j = i - i % 32; j < i - i % 32 + 32; ++j) {
    if ((scattered(j) & 3) == (scattered(i) & 3)) result += scattered(j) * (j <= i ? 4 : 1);
  }
  return result;
}

/// Whichever lanes are together, one of them adds for all.
__global__ void counts_positives(const int* in, int* out) {
  if (in[rank()] <= 0) return;
  const cg::coalesced_group together = cg::coalesced_threads();
  if (together.thread_rank() == 0) atomicAdd(out, static_cast<int>(together.size()));
}

int count_of_positives(int i) {
  int count = 0;
  for (int j = 0; i == 0 && j < kCount; ++j) count += scattered(j) > 0 ? 1 : 0;
  return count;
}

__global__ void copies_as_a_group(const int* in, int* out) {
  __shared__ alignas(16) int stage[kThreads];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, stage, in + blockIdx.x * kThreads, sizeof stage);
  cg::wait(block);
  out[rank()] = stage[threadIdx.x ^ 33];
}

/// With an alignment of 16 it is a bulk copy.
template <size_t kAlignment>
__global__ void copies_to_a_barrier(const int* in, int* out) {
  __shared__ alignas(16) int stage[kThreads];
  auto& barrier = in_shared_memory<BlockBarrier>();
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kThreads);
  cg::sync(block);
  cuda::memcpy_async(block, stage, in + blockIdx.x * kThreads,
                     cuda::aligned_size_t<kAlignment>(sizeof stage), barrier);
  barrier.arrive_and_wait();
  out[rank()] = stage[threadIdx.x ^ 33];
}

int swapped(int i) { return scattered(i ^ 33); }

__global__ void sums_through_a_pipeline(const int* in, int* out) {
  __shared__ int stages[2][kThreads];
  auto& state = in_shared_memory<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < kBlocks; ++used) {
    for (; fetched < kBlocks && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * kThreads, sizeof stages[0],
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[rank()] += stages[used % 2][threadIdx.x ^ 33];
    pipeline.consumer_release();
  }
}

int sum_of_swapped(int i) {
  int sum = 0;
  for (int j = i % kThreads; j < kCount; j += kThreads) sum += swapped(j);
  return sum;
}

__global__ void crosses_the_grid(const int* in, int* out) {
  const cg::grid_group grid = cg::this_grid();
  int value = in[rank()];
  for (int round = 0; round < 3; ++round) {
    out[rank()] = value;
    grid.sync();
    value = out[(rank() + 150) % kCount];
    grid.sync();
  }
  out[rank()] = value;
}

__global__ void __cluster_dims__(kBlocks) crosses_a_cluster(const int* in, int* out) {
  __shared__ int own[kThreads];
  using Cluster = cg::cluster_group;
  own[threadIdx.x] = in[rank()];
  Cluster::sync();
  const int from = static_cast<int>(Cluster::thread_rank() + 450) % kCount;
  out[rank()] = Cluster::map_shared_rank(own, from / kThreads)[from % kThreads];
  Cluster::sync();
}

int rotated(int i) { return scattered((i + 450) % kCount); }

__device__ cuda::atomic<int, cuda::thread_scope_device> turn{0};

__global__ void takes_turns(const int* in, int* out) {
  if (threadIdx.x % 32 != 0) return;
  const int own = rank() / 32;
  for (int seen = 0; (seen = turn.load(cuda::memory_order_acquire)) != own;) turn.wait(seen);
  for (int i = rank(); i < rank() + 32; ++i) out[i] = in[i] + (i > 0 ? out[i - 1] : 0);
  turn.store(own + 1, cuda::memory_order_release);
  turn.notify_all();
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock{1};

__global__ void adds_in_three_ways(const int* in, int* out) {
  const int value = in[rank()];
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[0]).fetch_add(value);
  const cuda::atomic_ref<int, cuda::thread_scope_device> second(out[1]);
  int seen = second.load(cuda::memory_order_relaxed);
  // NOLINTNEXTLINE(bugprone-infinite-loop): a failed exchange updates `seen`
  while (!second.compare_exchange_weak(seen, seen + value, cuda::memory_order_relaxed)) continue;
  lock.acquire();
  out[2] += value;
  lock.release();
}

void check(const char* name, void (*kernel)(const int*, int*), int (*wanted)(int)) {
  DeviceVector in(tabulate(kCount, scattered));
  DeviceVector<int> out(kCount);
  void* arguments[] = {static_cast<void*>(&in.data), static_cast<void*>(&out.data)};
  if (kernel == crosses_the_grid) {
    cudaLaunchCooperativeKernel(kernel, kBlocks, kThreads, arguments);
  } else {
    kernel<<<kBlocks, kThreads>>>(in.data, out.data);
  }
  out.must_be(tabulate(kCount, wanted), name);
}

}  // namespace

int main() {
  check("tiles of 4", reduces_and_scans_tiles<4>, of_tile<4>);
  check("tiles of 32", reduces_and_scans_tiles<32>, of_tile<32>);
  check("tiles of 64", reduces_and_scans_tiles<64>, of_tile<64>);
  check("labeled_partition", scans_coalesced, of_coalesced);
  check("coalesced_threads", counts_positives, count_of_positives);
  check("memcpy_async of a group", copies_as_a_group, swapped);
  check("memcpy_async with a barrier", copies_to_a_barrier<4>, swapped);
  check("memcpy_async in bulk", copies_to_a_barrier<16>, swapped);
  check("pipeline", sums_through_a_pipeline, sum_of_swapped);
  check("grid", crosses_the_grid, rotated);
  check("cluster", crosses_a_cluster, rotated);
  check("atomic wait", takes_turns, [](int i) { return sum_of(0, i + 1); });
  check("atomic_ref and semaphore", adds_in_three_ways,
        [](int i) { return i < 3 ? sum_of(0, kCount) : 0; });
}
