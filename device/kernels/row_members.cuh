// One launch over the rows of several tensors of different shapes. A wave takes a piece of a row.
#pragma once

#include "device/interface/row_members.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

/// The last of `count` rising values `start_of(i)` that is at most `position`. Of several parts
/// that start there, that is the one which is not empty.
template <class Start>
static __device__ __forceinline__ int64_t part_holding(int64_t position, int64_t count,
                                                       Start start_of) {
  int64_t low = 0;
  for (int64_t high = count; high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    (start_of(middle) <= position ? low : high) = middle;
  }
  return low;
}

/// For `for (i = first_wave(); i < n; i += all_waves())` in blocks that are one wave wide.
static __device__ __forceinline__ int64_t first_wave() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.y + threadIdx.y;
}
static __device__ __forceinline__ int64_t all_waves() {
  return static_cast<int64_t>(gridDim.x) * blockDim.y;
}

/// The row of the member's table that `pick` goes with.
static __device__ __forceinline__ View table_row_of(const Member& member, int64_t pick) {
  return rows_of(member.table, load_index(member.indices, pick - member.first_pick), 1);
}

/// Calls `work(table_piece, picked_piece)` on every lane of a wave, for each piece of a row.
/// Blocks are one wave wide.
template <class Work>
static __device__ __forceinline__ void for_each_piece(const Members& members, Work work) {
  for (int64_t piece = first_wave(); piece < members.pieces; piece += all_waves()) {
    const Member member = members.list[part_holding(
        piece, members.count, [&](int64_t i) { return members.list[i].first_piece; })];
    const int64_t across = ceil_div(member.picked.cols, kPieceCols);
    const int64_t row = (piece - member.first_piece) / across;
    const int64_t left = (piece - member.first_piece) % across * kPieceCols;
    const int64_t cols = least(kPieceCols, member.picked.cols - left);
    const int64_t table_row = member.indices.bytes == 0 ? row : load_index(member.indices, row);
    work(cols_of(rows_of(member.table, table_row, 1), left, cols),
         cols_of(rows_of(member.picked, row, 1), left, cols));
  }
}

}  // namespace kcts::kernels
