#include "device/launchers/tuned/vector_rows.hpp"

namespace kcts::kernels::vector_rows {

static bool launch(Host& host) {
  if (!all_fit(host, "input") || !all_fit(host, "output")) return false;
  const Plan gather = plan(host, "input", "output", "indices");
  host.launch("vector_gather_kernel", {gather.grid, {kBlock}}, gather.members);
  return true;
}

KCTS_IMPLEMENT_TUNED("group_index_select", launch);

}  // namespace kcts::kernels::vector_rows
