#include "device/kernels/row_members.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::group_index_select {

KCTS_KERNEL void group_gather_kernel(const Members members) { for_each_piece(members, copy_row); }

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Members members = upload_members(host, host.members("input"), [&](int i) {
    return Member{host.view("input", i), host.view("output", i), host.view("indices", i), 0};
  });
  KCTS_LAUNCH(host, group_gather_kernel, members, members_grid(host, members), members_block(host));
}

KCTS_IMPLEMENT("group_index_select", launch);
#endif

}  // namespace kcts::kernels::group_index_select
