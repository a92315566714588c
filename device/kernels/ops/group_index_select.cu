#include "device/kernels/row_members.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::group_index_select {

KCTS_KERNEL void group_gather_kernel(const Members members) { for_each_piece(members, copy_row); }
KCTS_EXPORT(group_gather_kernel);

}  // namespace kcts::kernels::group_index_select
