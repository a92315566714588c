// Sums runs of rows in f32, as FBGEMM's embedding kernels do: a wave takes a short run, and a block
// a long one. Blocks are one wave wide.
#pragma once

#include "device/interface/pooling.hpp"
#include "device/kernels/feature_keys.cuh"

namespace kcts::kernels {

constexpr int kMostPoolLanes = 64;

static __device__ inline View embedding_row(const EmbeddingTables& tables, int64_t feature,
                                            int64_t row) {
  const int64_t cols =
      load_index(tables.d_offsets, feature + 1) - load_index(tables.d_offsets, feature);
  return cols_of(tables.weights, load_index(tables.weights_offsets, feature) + row * cols, cols);
}

static __device__ inline View pooled_row(const EmbeddingTables& tables, int64_t bag) {
  const int64_t feature = bag / tables.lists.batch;
  const int64_t left = load_index(tables.d_offsets, feature);
  return cols_of(rows_of(tables.pooled, bag % tables.lists.batch, 1), left,
                 load_index(tables.d_offsets, feature + 1) - left);
}

/// Entries [first, end) of some list each name a row, and those rows add up to `sum`.
struct Pool {
  int64_t first;
  int64_t end;
  View sum;
};

/// One wave's sum of entries [first, end), in the column that this lane has, if any. Each lane
/// looks up one entry's row, `offset_of(entry)` elements into `rows`, and then tells the others.
template <class OffsetOf>
static __device__ __forceinline__ float sum_entries(int64_t first, int64_t end, int64_t col,
                                                    bool has_col, const View& rows,
                                                    OffsetOf offset_of) {
  float sum = 0;
  for (; first < end; first += warpSize) {
    const int64_t count = least(warpSize, end - first);
    const int64_t own = threadIdx.x < count ? offset_of(first + threadIdx.x) : 0;
    for (int lane = 0; lane < count; ++lane) {
      View row = rows;
      row.data += __shfl_sync(kAllLanes, own, lane) * row.bytes;
      if (has_col) sum += load(row, 0, col);
    }
  }
  return sum;
}

template <class OffsetOf>
static __device__ __forceinline__ void sum_short_pool(const Pool& pool, const View& rows,
                                                      OffsetOf offset_of) {
  for (int64_t left = 0; left < pool.sum.cols; left += warpSize) {
    const int64_t col = left + threadIdx.x;
    const float sum = sum_entries(pool.first, pool.end, col, col < pool.sum.cols, rows, offset_of);
    if (col < pool.sum.cols) store(pool.sum, 0, col, sum);
  }
}

/// Sums every long pool among `entries`. Each holds a multiple of kLeastLongPool, and goes to the
/// block that looks at the first of them. `pool_at(entry)` gives the pool that holds an entry.
template <class PoolAt, class OffsetOf>
static __device__ __forceinline__ void sum_long_pools(int64_t entries, PoolAt pool_at,
                                                      const View& rows, OffsetOf offset_of) {
  __shared__ Pool found;
  __shared__ float partial[kPoolWaves][kMostPoolLanes];
  for (int64_t entry = int64_t{blockIdx.x} * kLeastLongPool; entry < entries;
       entry += int64_t{gridDim.x} * kLeastLongPool) {
    if (threadIdx.x == 0 && threadIdx.y == 0) found = pool_at(entry);
    __syncthreads();
    const Pool pool = found;
    __syncthreads();  // the next round writes `found` again
    if (pool.end - pool.first < kLeastLongPool || entry - pool.first >= kLeastLongPool) continue;
    const int64_t share = ceil_div(pool.end - pool.first, kPoolWaves);
    const int64_t first = pool.first + share * threadIdx.y;
    for (int64_t left = 0; left < pool.sum.cols; left += warpSize) {
      const int64_t col = left + threadIdx.x;
      partial[threadIdx.y][threadIdx.x] = sum_entries(first, least(first + share, pool.end), col,
                                                      col < pool.sum.cols, rows, offset_of);
      __syncthreads();
      if (threadIdx.y == 0 && col < pool.sum.cols) {
        float sum = 0;
        for (const auto& of_wave : partial) sum += of_wave[threadIdx.x];
        store(pool.sum, 0, col, sum);
      }
      __syncthreads();  // the next columns write `partial` again
    }
  }
}

}  // namespace kcts::kernels
