// One launch over the rows of several tensors, 16 bytes to a thread. Members lie along y. A thread
// loads from several rows before it stores to any, since memory needs many requests in flight.
#pragma once

#include "device/interface/tuned/vector_rows.hpp"
#include "device/kernels/common.cuh"
#include "device/kernels/tuned/tuned.cuh"

namespace kcts::kernels::vector_rows {

static __device__ inline uint4& vector_at(const Rows& rows, int64_t row, int64_t vector) {
  static_assert(sizeof(uint4) == kVectorBytes);
  return static_cast<uint4*>(rows.first)[row * rows.pitch + vector];
}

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

}  // namespace kcts::kernels::vector_rows
