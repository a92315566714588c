// One launch over the rows of several tensors of different shapes. A wave takes a piece of a row.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

constexpr int kPieceCols = 1024;
constexpr int kWavesPerBlock = 4;

/// Row i of `picked` goes with row indices[i] of `table`, or with row i if there are no indices.
struct Member {
  View table;
  View picked;
  View indices;
  int64_t first_piece;
};

struct Members {
  const Member* list;
  int64_t count;
  int64_t pieces;
};

/// Calls `work(table_piece, picked_piece)` on every lane of a wave, for each piece of a row.
/// Blocks are one wave wide.
template <class Work>
static __device__ __forceinline__ void for_each_piece(const Members& members, Work work) {
  const int64_t waves = static_cast<int64_t>(gridDim.x) * blockDim.y;
  for (int64_t piece = static_cast<int64_t>(blockIdx.x) * blockDim.y + threadIdx.y;
       piece < members.pieces; piece += waves) {
    int64_t low = 0;
    for (int64_t high = members.count; high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (members.list[middle].first_piece <= piece ? low : high) = middle;
    }
    const Member member = members.list[low];
    const int64_t across = ceil_div(member.picked.cols, kPieceCols);
    const int64_t row = (piece - member.first_piece) / across;
    const int64_t left = (piece - member.first_piece) % across * kPieceCols;
    const int64_t cols = least(kPieceCols, member.picked.cols - left);
    const int64_t table_row = member.indices.bytes == 0 ? row : load_index(member.indices, row);
    work(cols_of(rows_of(member.table, table_row, 1), left, cols),
         cols_of(rows_of(member.picked, row, 1), left, cols));
  }
}

#ifdef KCTS_EMULATED
/// `describe(i)` gives member i.
template <class Describe>
static Members upload_members(Host& host, int count, Describe describe) {
  auto* list = host.table<Member>(count);
  int64_t pieces = 0;
  for (int i = 0; i < count; ++i) {
    list[i] = describe(i);
    list[i].first_piece = pieces;
    pieces += list[i].picked.rows * ceil_div(list[i].picked.cols, kPieceCols);
  }
  return {host.upload(list, count), count, pieces};
}

static inline Extent members_block(const Host& host) {
  return {host.target().wave_size, kWavesPerBlock};
}

static inline Extent members_grid(const Host& host, const Members& members) {
  const Extent block = members_block(host);
  return host.capped({ceil_div(members.pieces, block.y)}, block.x * block.y);
}
#endif

}  // namespace kcts::kernels
