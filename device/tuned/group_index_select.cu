#include "device/tuned/vector_rows.cuh"

namespace kcts::kernels::vector_rows {

KCTS_KERNEL void KCTS_BLOCKS_AT_ONCE(4) vector_gather_kernel(const Members members) {
  for_each_vector(
      members,
      [](const Member& m, int64_t /*row*/, int64_t index, int64_t vector) {
        return m.table.at(index, vector);
      },
      [](const Member& m, int64_t row, int64_t /*index*/, int64_t vector, uint4 value) {
        m.picked.at(row, vector) = value;
      });
}

#ifdef KCTS_EMULATED
static bool launch(Host& host) {
  if (!all_fit(host, "input") || !all_fit(host, "output")) return false;
  const Plan gather = plan(host, "input", "output", "indices");
  KCTS_LAUNCH(host, vector_gather_kernel, gather.members, gather.grid, {kBlock});
  return true;
}

KCTS_IMPLEMENT_TUNED("group_index_select", launch);
#endif

}  // namespace kcts::kernels::vector_rows
