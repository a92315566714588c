// CUB's reductions, scans and radix sorts, of a block and of the device.
#include <algorithm>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <numeric>

#include "checked.cuh"

namespace {

constexpr int kThreads = 96;
constexpr int kEach = 3;
constexpr int kTile = kThreads * kEach;
constexpr int kBlocks = 3;
constexpr int kValid = 70;

template <cub::BlockReduceAlgorithm kAlgorithm>
__global__ void reduces(int* sums) {
  using Reduce = cub::BlockReduce<int, kThreads, kAlgorithm>;
  __shared__ typename Reduce::TempStorage storage;
  const int value = scattered(blockIdx.x * kThreads + threadIdx.x);
  const int whole = Reduce(storage).Sum(value);
  __syncthreads();
  const int part = Reduce(storage).Sum(value, kValid);
  if (threadIdx.x == 0) sums[2 * blockIdx.x] = whole;
  if (threadIdx.x == 0) sums[2 * blockIdx.x + 1] = part;
}

template <cub::BlockScanAlgorithm kAlgorithm>
__global__ void scans(int* values) {
  using Load = cub::BlockLoad<int, kThreads, kEach, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, kThreads, kAlgorithm>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
  } storage;
  int items[kEach];
  Load(storage.load).Load(values + blockIdx.x * kTile, items);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, values + blockIdx.x * kTile, items);
}

/// Threads past the end have no value. A warp adds theirs in, and takes it out again.
__global__ void scans_part_of_a_block(int* values, int count) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage storage;
  int item[1];
  cub::LoadDirectBlocked(threadIdx.x, values, item, count);
  Scan(storage).ExclusiveSum(item, item);
  cub::StoreDirectBlocked(threadIdx.x, values, item, count);
}

__global__ void sorts(int* values) {
  using Sort = cub::BlockRadixSort<int, kThreads, kEach>;
  __shared__ Sort::TempStorage storage;
  int items[kEach];
  cub::LoadDirectBlocked(threadIdx.x, values + blockIdx.x * kTile, items);
  Sort(storage).Sort(items);
  cub::StoreDirectBlocked(threadIdx.x, values + blockIdx.x * kTile, items);
}

void check_blocks() {
  const auto sums = tabulate(2 * kBlocks, [](int i) {
    return sum_of(i / 2 * kThreads, i / 2 * kThreads + (i % 2 == 0 ? kThreads : kValid));
  });
  for (auto kernel : {reduces<cub::BLOCK_REDUCE_WARP_REDUCTIONS>, reduces<cub::BLOCK_REDUCE_RAKING>,
                      reduces<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>}) {
    const DeviceVector<int> got(sums.size());
    kernel<<<kBlocks, kThreads>>>(got.data);
    got.must_be(sums, "BlockReduce");
  }
  std::vector<int> values = tabulate(kBlocks * kTile, scattered);
  for (auto kernel : {scans<cub::BLOCK_SCAN_RAKING>, scans<cub::BLOCK_SCAN_WARP_SCANS>}) {
    const DeviceVector got(values);
    kernel<<<kBlocks, kThreads>>>(got.data);
    got.must_be(tabulate(kBlocks * kTile, [](int i) { return sum_of(i - i % kTile, i); }),
                "BlockScan");
  }
  const DeviceVector part(tabulate(kValid, scattered));
  scans_part_of_a_block<<<1, kThreads>>>(part.data, kValid);
  part.must_be(tabulate(kValid, [](int i) { return sum_of(0, i); }), "BlockScan of a part");
  const DeviceVector got(values);
  sorts<<<kBlocks, kThreads>>>(got.data);
  for (auto tile = values.begin(); tile != values.end(); tile += kTile)
    std::sort(tile, tile + kTile);
  got.must_be(values, "BlockRadixSort");
}

/// Calls it as CUB asks: once to learn how much storage it needs, and once to work.
template <class Algorithm>
void with_storage(Algorithm algorithm) {
  void* storage = nullptr;
  size_t bytes = 0;
  algorithm(storage, bytes);
  cudaMalloc(&storage, bytes);
  algorithm(storage, bytes);
  cudaFree(storage);
}

void check_device(int count) {
  const std::vector<int> values = tabulate(count, scattered);
  const DeviceVector in(values);
  const DeviceVector<int> sum(1);
  with_storage([&](void* storage, size_t& bytes) {
    cub::DeviceReduce::Sum(storage, bytes, in.data, sum.data, count);
  });
  sum.must_be({sum_of(0, count)}, "DeviceReduce");

  const DeviceVector<int> out(count);
  std::vector<int> wanted(count);
  with_storage([&](void* storage, size_t& bytes) {
    cub::DeviceScan::InclusiveSum(storage, bytes, in.data, out.data, count);
  });
  std::partial_sum(values.begin(), values.end(), wanted.begin());
  out.must_be(wanted, "DeviceScan");

  std::iota(wanted.begin(), wanted.end(), 0);
  const DeviceVector places(wanted);
  const DeviceVector<int> keys(count);
  with_storage([&](void* storage, size_t& bytes) {
    cub::DeviceRadixSort::SortPairs(storage, bytes, in.data, keys.data, places.data, out.data,
                                    count);
  });
  std::stable_sort(wanted.begin(), wanted.end(),
                   [&](int a, int b) { return values[a] < values[b]; });
  out.must_be(wanted, "DeviceRadixSort values");
  keys.must_be(tabulate(count, [&](int i) { return values[wanted[i]]; }), "DeviceRadixSort keys");
}

/// Its threads scan counts that some of them have not set, and take those out again.
void check_segments() {
  constexpr int kCut = 700;
  std::vector<int> values = tabulate(9000, scattered);
  const auto count = static_cast<int>(values.size());
  const DeviceVector in(values);
  const DeviceVector<int> out(count);
  const DeviceVector<int> ends(std::vector{0, kCut, count});
  with_storage([&](void* storage, size_t& bytes) {
    cub::DeviceSegmentedRadixSort::SortKeys(storage, bytes, in.data, out.data, count, 2, ends.data,
                                            ends.data + 1);
  });
  std::sort(values.begin(), values.begin() + kCut);
  std::sort(values.begin() + kCut, values.end());
  out.must_be(values, "DeviceSegmentedRadixSort");
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): the test sees the abort
  check_blocks();
  check_segments();
  check_device(1001);   // fits one block
  check_device(50021);  // blocks look back at each other, and the last tile is partial
}
