#include "device/launchers/expert_sort.hpp"

namespace kcts::kernels::moe_align {

static void launch(Host& host) {
  const View starts = host.scratch(Type::i32, 1, host.integer("num_experts") + 1);
  const auto sort = expert_sort::count_entries(host, {}, starts);
  const View sorted_ids = host.view("sorted_ids");
  const int64_t padding = sort.ids.rows * sort.ids.cols;
  host.launch("moe_align_total_kernel", {{1}, {1}}, starts, host.view("num_tokens_post_pad"));
  host.launch("moe_align_place_kernel", thread_per_chunk(host, sort), sort, sorted_ids);
  expert_sort::name_experts(host, starts, host.view("expert_map"), host.integer("block_size"),
                            host.view("expert_ids"));
  host.launch("moe_align_pad_kernel", {grid_of_threads(host, sorted_ids.cols), {kBlock}}, starts,
              sort.counts, padding, sorted_ids);
}

KCTS_IMPLEMENT("moe_align", launch);

}  // namespace kcts::kernels::moe_align
