# The ops that move tokens to experts and into a KV cache.

fault(pad-is-the-token-count moe_align "the padding is M and not M*K, so it names a real entry")
patch(launchers/ops/moe_align.cpp [[sort.ids.rows * sort.ids.cols]] [[sort.ids.rows]])

fault(experts-not-aligned moe_permute "the offsets are sums of the counts, not of the padded counts")
patch(launchers/expert_sort.hpp [[host.integer("block_size")]] [[int64_t{1}]])

fault(remote-rows-added moe_unpermute "the rows of other ranks' experts, which nothing wrote, are added too")
patch(launchers/ops/moe_unpermute.cpp [[host.view("offsets")]] [[View{}]])

fault(values-take-the-key-scale kv_cache_store "the values are divided by k_scale")
patch(launchers/ops/kv_cache_store.cpp [[host.view("v_scale")]] [[host.view("k_scale")]])
