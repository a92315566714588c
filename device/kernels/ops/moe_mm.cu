#include "device/interface/ops/moe_mm.hpp"
#include "device/kernels/scaled_product.cuh"

namespace kcts::kernels::moe_mm {

/// The tokens of one block of ids. With `a` first, nvcc 13.0 takes a copy of this struct for a copy
/// of the kernel's arguments, and reads `args.b` in place of `ids`.
struct Tokens {
  int64_t rows;
  int64_t topk;
  View ids;
  View a;
};

/// The token of an id, or -1 for padding.
static __device__ __forceinline__ int64_t scale_line(const Tokens& tokens, int64_t line) {
  const int64_t id = load_index(tokens.ids, line);
  return id < tokens.a.rows * tokens.topk ? id / tokens.topk : -1;
}

static __device__ __forceinline__ float load_element(const Tokens& tokens, int64_t line,
                                                     int64_t k) {
  const int64_t token = scale_line(tokens, line);
  return token < 0 ? 0 : load(tokens.a, token, k);
}

static __device__ inline void store_patch(const Args& args, const Tokens& tokens, bool has_terms,
                                          const Patch& patch) {
  if (patch.col >= args.out.cols) return;
  for (int i = 0; i < kPatch && patch.row + i < tokens.rows; ++i) {
    const int64_t token = scale_line(tokens, patch.row + i);
    if (token < 0) continue;
    const int64_t slot = load_index(tokens.ids, patch.row + i) % args.topk;
    const float weight = has_terms && args.weights.bytes != 0 ? load(args.weights, token, slot) : 1;
    for (int j = 0; j < kPatch && patch.col + j < args.out.cols; ++j)
      store(batch_of(args.out, token), slot, patch.col + j, patch.sums[i][j] * weight);
  }
}

/// Tiles lie along x, for one block of ids after another.
KCTS_KERNEL void moe_mm_kernel(const Args args) {
  const int64_t across = ceil_div(args.out.cols, kProductTile);
  const int64_t tiles = ceil_div(args.block_size, kProductTile) * across;
  const int64_t blocks = load_index(args.total, 0) / args.block_size;
  for (int64_t number = blockIdx.x; number < blocks * tiles; number += gridDim.x) {
    const int64_t block = number / tiles;
    const int64_t top = number % tiles / across * kProductTile;
    const int64_t left = number % across * kProductTile;
    const int64_t expert = load_index(args.expert_ids, block);
    const Tokens tokens{args.block_size, args.topk,
                        cols_of(args.sorted_ids, block * args.block_size, args.block_size), args.a};
    Patch patch = patch_at(top, left);
    const bool has_terms = expert >= 0 && args.a.cols > 0;
    if (has_terms) {
      const ScaledLines channels{batch_of(args.b, expert), args.out.cols, 0};
      accumulate_scaled(tokens, channels, args.scaling, {expert, 0, args.a.cols}, top, left, patch);
    }
    store_patch(args, tokens, has_terms, patch);
  }
}
KCTS_EXPORT(moe_mm_kernel);

}  // namespace kcts::kernels::moe_mm
