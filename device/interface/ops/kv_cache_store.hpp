#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::kv_cache_store {

struct Cache {
  View first_block;  // a batch for each slot, and a row for each head
  int64_t blocks;
  int64_t block_stride;
};

/// The heads of one slot.
KCTS_INLINE View slot_of(const Cache& cache, int64_t slot) {
  const int64_t block_size = cache.first_block.batches;
  View heads = batch_of(cache.first_block, slot % block_size);
  heads.data += slot / block_size * cache.block_stride * heads.bytes;
  return heads;
}

KCTS_INLINE int64_t octets_in_slot(const View& view) {
  return view.rows * ceil_div(view.cols, kOctet);
}

}  // namespace kcts::kernels::kv_cache_store
