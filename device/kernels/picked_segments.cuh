// What jagged_index_select, its keyed form and their backwards share: the starts of the segments
// and of the picked ones, by a scan across blocks, and the search that leads from one to the other.
#pragma once

#include "device/interface/picked_segments.hpp"
#include "device/kernels/row_members.cuh"

namespace kcts::kernels::picked_segments {

static __device__ __forceinline__ int64_t segment_of(const Picks& picks, int64_t pick) {
  if (picks.indices.bytes == 0) return pick;
  return pick / picks.indices.cols * picks.batch_size +
         load_index(picks.indices, pick % picks.indices.cols);
}

struct Prefix {
  int64_t before;  // the sum over earlier threads
  int64_t total;
};

static __device__ inline Prefix block_prefix(int64_t value) {
  __shared__ int64_t wave_totals[kMostWaves];
  const int lane = static_cast<int>(threadIdx.x % warpSize);
  const unsigned wave = threadIdx.x / warpSize;
  int64_t through = value;
  for (int offset = 1; offset < warpSize; offset *= 2) {
    const int64_t below = __shfl_up_sync(kAllLanes, through, offset);
    if (lane >= offset) through += below;
  }
  if (lane == warpSize - 1) wave_totals[wave] = through;
  __syncthreads();
  Prefix prefix = {through - value, 0};
  for (unsigned other = 0; other < blockDim.x / warpSize; ++other) {
    if (other < wave) prefix.before += wave_totals[other];
    prefix.total += wave_totals[other];
  }
  __syncthreads();  // the next call writes wave_totals again
  return prefix;
}

/// Calls `visit(pick, length)` for this thread's picks in a chunk.
template <class Visit>
static __device__ __forceinline__ void for_each_length(const Scan& scan, int64_t chunk,
                                                       Visit visit) {
  const int64_t first = (chunk * kScanBlock + threadIdx.x) * scan.per_thread;
  for (int64_t pick = first; pick < least(first + scan.per_thread, scan.picks.count); ++pick) {
    visit(pick, load_index(scan.lengths, segment_of(scan.picks, pick)));
  }
}

static __device__ inline Prefix chunk_prefix(const Scan& scan, int64_t chunk) {
  int64_t sum = 0;
  for_each_length(scan, chunk, [&](int64_t /*pick*/, int64_t length) { sum += length; });
  return block_prefix(sum);
}

/// Nothing needs the last chunk's total.
KCTS_KERNEL void picks_chunk_totals_kernel(const Scan scan) {
  for (int64_t chunk = blockIdx.x; chunk < scan.chunks - 1; chunk += gridDim.x) {
    const int64_t total = chunk_prefix(scan, chunk).total;
    if (threadIdx.x == 0) scan.chunk_totals[chunk] = total;
  }
}
KCTS_EXPORT(picks_chunk_totals_kernel);

KCTS_KERNEL void picks_starts_kernel(const Scan scan) {
  for (int64_t chunk = blockIdx.x; chunk < scan.chunks; chunk += gridDim.x) {
    int64_t start = chunk_prefix(scan, chunk).before;
    if (chunk > 0) {
      int64_t earlier = 0;
      for (int64_t i = threadIdx.x; i < chunk; i += kScanBlock) earlier += scan.chunk_totals[i];
      start += block_prefix(earlier).total;
    }
    for_each_length(scan, chunk, [&](int64_t pick, int64_t length) {
      scan.starts[pick] = start;
      start += length;
      char* to = address_of(scan.picked_lengths, 0, pick);
      if (scan.picked_lengths.bytes == 4)
        *reinterpret_cast<int32_t*>(to) = static_cast<int32_t>(length);
      if (scan.picked_lengths.bytes == 8) *reinterpret_cast<int64_t*>(to) = length;
    });
  }
}
KCTS_EXPORT(picks_starts_kernel);

/// The row of the whole tensor that a picked row is a copy of.
static __device__ __forceinline__ int64_t source_of(const Selection& selection, int64_t row) {
  const auto picked_start = [&](int64_t pick) { return load_index(selection.picked_starts, pick); };
  const int64_t pick = part_holding(row, selection.picks.count, picked_start);
  return load_index(selection.starts, segment_of(selection.picks, pick)) + row - picked_start(pick);
}

/// Calls `work(whole_row, picked_row)` on every lane of a wave, for each picked row.
template <class Work>
static __device__ __forceinline__ void for_each_row(const Rows& rows, Work work) {
  for (int64_t row = first_wave(); row < rows.picked.rows; row += all_waves()) {
    const int64_t found = threadIdx.x == 0 ? source_of(rows.selection, row) : 0;
    work(rows_of(rows.whole, __shfl_sync(kAllLanes, found, 0), 1), rows_of(rows.picked, row, 1));
  }
}

}  // namespace kcts::kernels::picked_segments
