#include "device/interface/ops/kv_cache_store.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::kv_cache_store {

static Cache cache_named(const Host& host, const char* name) {
  return {host.view(name), host.size(name, 0), host.stride(name, 0)};
}

static void update(Host& host, const View& x, const View& scales, const char* old,
                   const char* updated) {
  const Cache cache = cache_named(host, updated);
  const int64_t octets = octets_in_slot(x);
  const Extent all_slots = grid_of_threads(host, cache.blocks * cache.first_block.batches * octets);
  host.launch("kv_copy_kernel", {all_slots, {kBlock}}, cache_named(host, old), cache);
  const View slots = host.view("slot_mapping");
  host.launch("kv_store_kernel", {grid_of_threads(host, slots.cols * octets), {kBlock}}, x, slots,
              scales, host.is("recipe", "divide"), cache);
}

static void launch(Host& host) {
  update(host, host.view("key"), host.view("k_scale"), "key_cache", "key_cache_out");
  update(host, host.view("value"), host.view("v_scale"), "value_cache", "value_cache_out");
}

KCTS_IMPLEMENT("kv_cache_store", launch);

}  // namespace kcts::kernels::kv_cache_store
