// Moves a tile's operands through the ring of stages, and multiplies them.
#pragma once

#include "device/kernels/hopper/instructions.cuh"
#include "device/kernels/hopper/scheduler.cuh"

namespace kcts::kernels::hopper {

/// A role's place in the ring. The parity tells one round of a stage's barriers from the next.
struct Turn {
  int stage = 0;
  int parity = 0;

  __device__ void advance() {
    stage = (stage + 1) % kStages;
    parity ^= static_cast<int>(stage == 0);
  }
};

/// TMA starts at multiples of 16 bytes, which a group along k need not.
static __device__ __forceinline__ int first_k(const Tile& tile) {
  return tile.depth.first == tile.depth.end ? tile.depth.end : tile.depth.first & ~15;
}

/// The producer's side. Boxes may reach into the next group; those rows and columns are not stored.
static __device__ __forceinline__ void fetch_tile(const Args& args, const Tile& tile,
                                                  Shared& shared, Turn& turn) {
  const int a_batch = args.product.a.batches == 1 ? 0 : tile.group;
  const int b_batch = args.product.b.batches == 1 ? 0 : tile.group;
  const int a_boxes = (tile.rows.end - tile.rows.first + kPartRows - 1) / kPartRows;
  const int b_boxes = (tile.cols.end - tile.cols.first + kPartCols - 1) / kPartCols;
  for (int k = first_k(tile); k < tile.depth.end; k += kStageDepth, turn.advance()) {
    auto& lines = shared.stages[turn.stage].lines;
    uint64_t& full = shared.full[turn.stage];
    wait_for(shared.empty[turn.stage], turn.parity ^ 1);
    arrive_expecting(full, (a_boxes * kPartRows + b_boxes * kPartCols) * kStageDepth);
    for (int box = 0; box < b_boxes; ++box) {
      fetch_box(lines[kTileRows + box * kPartCols], args.b_map, k,
                tile.cols.first + box * kPartCols, b_batch, full);
    }
    for (int box = 0; box < a_boxes; ++box) {
      fetch_box(lines[box * kPartRows], args.a_map, k, tile.rows.first + box * kPartRows, a_batch,
                full);
    }
  }
}

/// Zeroes the terms of a stage outside `kept`, which belong to other groups. It takes both
/// operands, since zero times NaN is NaN.
static __device__ inline void mask_terms(Stage& stage, Span kept) {
  constexpr int kWords = kStageDepth / 4;
  const int k = static_cast<int>(threadIdx.x % kWords) * 4;
  uint32_t mask = 0;
  for (int i = 0; i < 4; ++i) mask |= k + i >= kept.first && k + i < kept.end ? 0xFFU << 8 * i : 0;
#pragma unroll 1
  for (unsigned line = threadIdx.x / kWords; mask != ~0U && line < kTileRows + kTileCols;
       line += kConsumers * kWarpgroup / kWords) {
    *reinterpret_cast<uint32_t*>(&stage.lines[line][k ^ (line % 8 * 16)]) &= mask;
  }
  publish_writes();
  sync_consumers();
}

static __device__ __forceinline__ Stage& take_stage(const Args& args, const Tile& tile, int k,
                                                    Shared& shared, Turn turn) {
  wait_for(shared.full[turn.stage], turn.parity);
  if (args.product.split == Split::depth &&
      (k < tile.depth.first || k + kStageDepth > tile.depth.end)) {
    mask_terms(shared.stages[turn.stage], {tile.depth.first - k, tile.depth.end - k});
  }
  return shared.stages[turn.stage];
}

static __device__ __forceinline__ void release_stage(Shared& shared, int stage) {
  __syncwarp();
  if (threadIdx.x % kWarp == 0) arrive(shared.empty[stage]);
}

template <Type kA, Type kB>
static __device__ __forceinline__ void multiply_stage(const Stage& stage, int consumer, int across,
                                                      Part& part, bool keep) {
  const uint64_t a = matrix_at(stage.lines[consumer * kPartRows]);
  const uint64_t b = matrix_at(stage.lines[kTileRows + across * kPartCols]);
#pragma unroll
  for (int k = 0; k < kStageDepth; k += kMmaDepth) {
    multiply<kA, kB>(part, a + k / 16, b + k / 16, keep || k > 0);
  }
}

/// `fast`: the sums stay in the matrix unit, and one stage runs while the next is issued.
template <Type kA, Type kB>
static __device__ __forceinline__ void add_in_place(const Args& args, const Tile& tile,
                                                    int consumer, Shared& shared, Turn& turn,
                                                    Part (&parts)[kPartsAcross]) {
  int running = -1;
  for (Part& part : parts) pin(part);
  for (int k = first_k(tile); k < tile.depth.end; k += kStageDepth, turn.advance()) {
    const Stage& stage = take_stage(args, tile, k, shared, turn);
    begin_multiplying();
#pragma unroll
    for (int across = 0; across < kPartsAcross; ++across) {
      multiply_stage<kA, kB>(stage, consumer, across, parts[across], true);
    }
    end_multiplying();
    wait_for_batches<1>();
    if (running >= 0) release_stage(shared, running);
    running = turn.stage;
  }
  wait_for_batches<0>();
  for (Part& part : parts) pin(part);
  if (running >= 0) release_stage(shared, running);
}

/// `precise`: each stage's sums are added to f32 totals. The registers hold one such partial part,
/// so the matrix unit works for the other warpgroup while this one adds.
template <Type kA, Type kB>
static __device__ __forceinline__ void add_promoting(const Args& args, const Tile& tile,
                                                     int consumer, Shared& shared, Turn& turn,
                                                     Part (&parts)[kPartsAcross]) {
  Part partial = {};
  for (int k = first_k(tile); k < tile.depth.end; k += kStageDepth, turn.advance()) {
    const Stage& stage = take_stage(args, tile, k, shared, turn);
#pragma unroll
    for (int across = 0; across < kPartsAcross; ++across) {
      pin(partial);
      begin_multiplying();
      multiply_stage<kA, kB>(stage, consumer, across, partial, false);
      end_multiplying();
      wait_for_batches<0>();
      pin(partial);
      if (across + 1 == kPartsAcross) release_stage(shared, turn.stage);
#pragma unroll
      for (int i = 0; i < kPartRows * kPartCols / kWarpgroup; ++i)
        parts[across].sums[i] += partial.sums[i];
    }
  }
}

/// For a warpgroup that has no rows in the tile.
static __device__ __forceinline__ void pass_stages(const Args& args, const Tile& tile,
                                                   Shared& shared, Turn& turn) {
  for (int k = first_k(tile); k < tile.depth.end; k += kStageDepth, turn.advance()) {
    take_stage(args, tile, k, shared, turn);
    release_stage(shared, turn.stage);
  }
}

}  // namespace kcts::kernels::hopper
