#include "device/launchers/expert_sort.hpp"

namespace kcts::kernels::moe_permute {

static void launch(Host& host) {
  const View offsets = host.view("offsets");
  const auto sort = expert_sort::count_entries(host, host.view("expert_map"), offsets);
  const View x = host.view("x");
  const View inverse = host.view("inverse");
  const View permuted = host.view("permuted");
  host.launch("moe_permute_place_kernel", thread_per_chunk(host, sort), sort, permuted.rows,
              inverse);
  host.launch("moe_permute_copy_kernel", {octet_grid(host, x), {kBlock}}, x, inverse, offsets,
              permuted);
  expert_sort::name_experts(host, offsets, {}, 1, host.view("row_experts"));
}

KCTS_IMPLEMENT("moe_permute", launch);

}  // namespace kcts::kernels::moe_permute
