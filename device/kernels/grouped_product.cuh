// The tiled product that the grouped GEMMs share. It adds in f32, and uses no matrix unit.
#pragma once

#include "device/interface/grouped_product.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

constexpr int kProductDepth = 32;
constexpr int kPatch = 4;  // each thread keeps kPatch x kPatch sums

/// One group's matrices. `first` is where it starts along the dimension that is split.
struct GroupOperands {
  View a;
  View b;
  View out;
  int64_t group;
  int64_t first;
};

static __device__ inline GroupOperands operands_of(const Product& p, int64_t group) {
  if (p.split == Split::none) {
    return {batch_of(p.a, group), batch_of(p.b, group), batch_of(p.out, group), group, 0};
  }
  const int64_t first = group == 0 ? 0 : load_index(p.offsets, group - 1);
  const int64_t count = load_index(p.offsets, group) - first;
  if (p.split == Split::rows) {
    return {rows_of(p.a, first, count), batch_of(p.b, group), rows_of(p.out, first, count), group,
            first};
  }
  if (p.split == Split::cols) {
    return {batch_of(p.a, group), cols_of(p.b, first, count), cols_of(p.out, first, count), group,
            first};
  }
  return {cols_of(p.a, first, count), rows_of(p.b, first, count), batch_of(p.out, group), group,
          first};
}

/// One k of a patch's rows or columns.
struct alignas(16) Strip {
  float values[kPatch];
};

/// One access of 16 bytes. Assignment would be split into four, which the emulator checks apart.
KCTS_INLINE void copy_strip(Strip& to, const Strip& from) {
  __builtin_memcpy(&to, &from, sizeof(Strip));
}

/// A slice of an operand, with k first. Padded against bank conflicts.
struct Panel {
  Strip strips[kProductDepth][kProductTile / kPatch + 1];
};

static __device__ __forceinline__ float load_element(const View& lines, int64_t line, int64_t k) {
  return load(lines, line, k);
}

/// `lines` has a's rows, or b's columns, as its `rows`, which `load_element` reads. Lines are
/// zero-filled up to a whole patch.
template <class Lines>
static __device__ inline void load_panel(Panel& panel, const Lines lines, int64_t first_line,
                                         int64_t first_k, unsigned depth) {
  const auto count = static_cast<unsigned>(least(kProductTile, lines.rows - first_line));
  for (unsigned i = threadIdx.x; i < (count + kPatch - 1) / kPatch * depth; i += blockDim.x) {
    const unsigned k = i % depth;
    Strip strip;
    for (unsigned j = 0; j < kPatch; ++j) {
      const unsigned line = i / depth * kPatch + j;
      strip.values[j] = line < count ? load_element(lines, first_line + line, first_k + k) : 0;
    }
    copy_strip(panel.strips[k][i / depth], strip);
  }
}

struct Patch {
  int64_t row;
  int64_t col;
  float sums[kPatch][kPatch];
};

/// This thread's patch of the tile at (top, left), with no terms yet.
static __device__ __forceinline__ Patch patch_at(int64_t top, int64_t left) {
  constexpr int kPatchesAcross = kProductTile / kPatch;
  return {top + int64_t{threadIdx.x / kPatchesAcross} * kPatch,
          left + int64_t{threadIdx.x % kPatchesAcross} * kPatch,
          {}};
}

/// Adds the terms [first_k, end_k) to that patch.
template <class Rows, class Cols>
static __device__ inline void accumulate_lines(const Rows& a, const Cols& b, int64_t top,
                                               int64_t left, int64_t first_k, int64_t end_k,
                                               Patch& patch) {
  __shared__ Panel a_panel;
  __shared__ Panel b_panel;
  const bool active = patch.row < a.rows && patch.col < b.rows;
  const int64_t row = (patch.row - top) / kPatch;
  const int64_t col = (patch.col - left) / kPatch;
  Patch local = patch;
  for (int64_t start = first_k; start < end_k; start += kProductDepth) {
    const auto depth = static_cast<unsigned>(least(kProductDepth, end_k - start));
    load_panel(a_panel, a, top, start, depth);
    load_panel(b_panel, b, left, start, depth);
    __syncthreads();  // the panels are complete
    for (unsigned k = 0; active && k < depth; ++k) {
      Strip x;
      Strip y;
      copy_strip(x, a_panel.strips[k][row]);
      copy_strip(y, b_panel.strips[k][col]);
      for (int i = 0; i < kPatch; ++i) {
        for (int j = 0; j < kPatch; ++j) local.sums[i][j] += x.values[i] * y.values[j];
      }
    }
    __syncthreads();  // the panels are free again
  }
  patch = local;
}

static __device__ inline void accumulate(const GroupOperands& g, int64_t top, int64_t left,
                                         int64_t first_k, int64_t end_k, Patch& patch) {
  accumulate_lines(g.a, transposed(g.b), top, left, first_k, end_k, patch);
}

/// Calls `multiply(operands, top, left, patch)` for each tile, and stores what
/// `finish(operands, row, col, sum)` makes of each sum. Groups lie along y and tiles along x.
template <class Multiply, class Finish>
static __device__ __forceinline__ void for_each_tile(const Product& product, Multiply multiply,
                                                     Finish finish) {
  for (int64_t group = blockIdx.y; group < product.groups; group += gridDim.y) {
    const GroupOperands g = operands_of(product, group);
    const int64_t across = ceil_div(g.out.cols, kProductTile);
    const int64_t tiles = ceil_div(g.out.rows, kProductTile) * across;
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const int64_t top = tile / across * kProductTile;
      const int64_t left = tile % across * kProductTile;
      Patch patch = patch_at(top, left);
      multiply(g, top, left, patch);
      for (int i = 0; i < kPatch && patch.row + i < g.out.rows; ++i) {
        for (int j = 0; j < kPatch && patch.col + j < g.out.cols; ++j) {
          store(g.out, patch.row + i, patch.col + j,
                finish(g, patch.row + i, patch.col + j, patch.sums[i][j]));
        }
      }
    }
  }
}

static __device__ inline void accumulate_all(const GroupOperands& g, int64_t top, int64_t left,
                                             Patch& patch) {
  accumulate(g, top, left, 0, g.a.cols, patch);
}

static __device__ inline float unscaled(const GroupOperands& /*g*/, int64_t /*row*/,
                                        int64_t /*col*/, float sum) {
  return sum;
}

}  // namespace kcts::kernels
