#include "device/launchers/row_members.hpp"

namespace kcts::kernels::group_index_select {

static void launch(Host& host) {
  const Members members = upload_members(host, host.members("input"), [&](int i) {
    return Member{host.matrix("input", 1, i), host.matrix("output", 1, i), host.view("indices", i),
                  0};
  });
  host.launch("group_gather_kernel", {members_grid(host, members), members_block(host)}, members);
}

KCTS_IMPLEMENT("group_index_select", launch);

}  // namespace kcts::kernels::group_index_select
