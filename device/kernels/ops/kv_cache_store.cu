#include "device/interface/ops/kv_cache_store.hpp"
#include "device/kernels/octets.cuh"

namespace kcts::kernels::kv_cache_store {

/// Calls `visit(n, head, first column)` for this thread's share of `count` matrices like `heads`.
template <class Visit>
static __device__ __forceinline__ void for_each_head_octet(int64_t count, const View& heads,
                                                           Visit visit) {
  const int64_t across = ceil_div(heads.cols, kOctet);
  for (int64_t i = first_thread(); i < count * octets_in_slot(heads); i += all_threads()) {
    const int64_t line = i / across;
    visit(line / heads.rows, line % heads.rows, i % across * kOctet);
  }
}

KCTS_KERNEL void kv_copy_kernel(const Cache from, const Cache to) {
  const int64_t slots = to.blocks * to.first_block.batches;
  for_each_head_octet(slots, to.first_block, [&](int64_t slot, int64_t head, int64_t first) {
    const Octet octet = load_octet(slot_of(from, slot), head, first);
    store_octet(slot_of(to, slot), head, first, [&](int i) { return octet.bits[i]; });
  });
}
KCTS_EXPORT(kv_copy_kernel);

KCTS_KERNEL void kv_store_kernel(const View x, const View slots, const View scales,
                                 const bool divides, const Cache cache) {
  for_each_head_octet(slots.cols, x, [&](int64_t token, int64_t head, int64_t first) {
    const int64_t slot = load_index(slots, token);
    if (slot < 0) return;
    const float scale = load(scales, 0, head % scales.cols);
    const float reciprocal = 1 / scale;
    const Octet octet = load_octet(batch_of(x, token), head, first);
    store_octet(slot_of(cache, slot), head, first, [&](int i) {
      const float value = to_float(x.type, octet.bits[i]);
      return from_float(cache.first_block.type, divides ? value / scale : value * reciprocal,
                        Clamp::all);
    });
  });
}
KCTS_EXPORT(kv_store_kernel);

}  // namespace kcts::kernels::kv_cache_store
