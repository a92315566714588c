// One launch over the rows of several tensors, 16 bytes to a thread. Members lie along y. A thread
// loads from several rows before it stores to any, since memory needs many requests in flight.
#pragma once

#include "device/kernels/common.cuh"
#include "device/tuned/tuned.cuh"

namespace kcts::kernels::vector_rows {

constexpr int kRowsInFlight = 4;

struct Rows {
  uint4* first;
  int64_t pitch;  // in vectors

  [[nodiscard]] __device__ uint4& at(int64_t row, int64_t vector) const {
    return first[row * pitch + vector];
  }
};

/// Row i of `picked` goes with row indices[i] of `table`.
struct Member {
  Rows table;
  Rows picked;
  View indices;
  int64_t count;
  int64_t vectors;  // of a row
  int lanes_log2;   // of the threads that share a row
};

struct Members {
  const Member* list;
  int64_t count;
  Type type;
};

/// Calls `put(member, row, index, vector, get(member, row, index, vector))` for each vector.
template <class Get, class Put>
static __device__ __forceinline__ void for_each_vector(const Members& members, Get get, Put put) {
  for (int64_t number = blockIdx.y; number < members.count; number += gridDim.y) {
    const Member member = members.list[number];
    const int lanes = 1 << member.lanes_log2;
    const int64_t side_by_side = kBlock >> member.lanes_log2;
    const int64_t block_rows = side_by_side * kRowsInFlight;
    for (int64_t top = blockIdx.x * block_rows + (threadIdx.x >> member.lanes_log2);
         top < member.count; top += gridDim.x * block_rows) {
      const auto each_row = [&](auto work) {
#pragma unroll
        for (int i = 0; i < kRowsInFlight; ++i) {
          if (top + i * side_by_side < member.count) work(i, top + i * side_by_side);
        }
      };
      int64_t indices[kRowsInFlight] = {};
      if (member.indices.bytes != 0)
        each_row([&](int i, int64_t row) { indices[i] = load_index(member.indices, row); });
      for (int64_t vector = threadIdx.x & (lanes - 1); vector < member.vectors; vector += lanes) {
        uint4 values[kRowsInFlight] = {};
        each_row([&](int i, int64_t row) { values[i] = get(member, row, indices[i], vector); });
        each_row([&](int i, int64_t row) { put(member, row, indices[i], vector, values[i]); });
      }
    }
  }
}

#ifdef KCTS_EMULATED
/// Whether all the members of a list operand can be used here.
static inline bool all_fit(const Host& host, const char* list) {
  for (int i = 0, count = host.members(list); i < count; ++i) {
    if (!has_vector_rows(host.view(list, i), sizeof(uint4))) return false;
  }
  return true;
}

struct Plan {
  Members members;
  Extent grid;
};

/// `table`, `picked` and `indices` name list operands. Without indices, each index is 0.
static inline Plan plan(Host& host, const char* table, const char* picked, const char* indices) {
  const auto rows_in = [](const View& view) {
    return Rows{reinterpret_cast<uint4*>(view.data),
                view.row_stride * view.bytes / int64_t{sizeof(uint4)}};
  };
  const int count = host.members(picked);
  auto* list = host.table<Member>(count);
  int64_t blocks = 0;
  for (int i = 0; i < count; ++i) {
    const View view = host.view(picked, i);
    const int64_t vectors = view.cols * view.bytes / int64_t{sizeof(uint4)};
    int lanes_log2 = 0;
    while (1 << lanes_log2 < least(vectors, kBlock)) ++lanes_log2;
    list[i] = {rows_in(host.view(table, i)),
               rows_in(view),
               indices == nullptr ? View{} : host.view(indices, i),
               view.rows,
               vectors,
               lanes_log2};
    const int64_t wanted = ceil_div(view.rows, (kBlock >> lanes_log2) * kRowsInFlight);
    if (wanted > blocks) blocks = wanted;
  }
  return {{host.upload(list, count), count, host.view(picked, 0).type},
          host.capped({blocks, count}, kBlock)};
}
#endif

}  // namespace kcts::kernels::vector_rows
