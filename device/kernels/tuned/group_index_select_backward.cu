#include "device/kernels/tuned/vector_rows.cuh"
#include "device/kernels/vector_atomics.cuh"

namespace kcts::kernels::vector_rows {

KCTS_KERNEL void vector_zero_kernel(const Members members) {
  for_each_vector(
      members, [](const Member&, int64_t, int64_t, int64_t) { return uint4{}; },
      [](const Member& m, int64_t row, int64_t /*index*/, int64_t vector, uint4 zero) {
        vector_at(m.picked, row, vector) = zero;
      });
}
KCTS_EXPORT(vector_zero_kernel);

KCTS_KERNEL void KCTS_BLOCKS_AT_ONCE(4) vector_scatter_add_kernel(const Members members) {
  for_each_vector(
      members,
      [](const Member& m, int64_t row, int64_t /*index*/, int64_t vector) {
        return vector_at(m.picked, row, vector);
      },
      [type = members.type](const Member& m, int64_t /*row*/, int64_t index, int64_t vector,
                            uint4 value) {
        atomic_add_vector(type, vector_at(m.table, index, vector), value);
      });
}
KCTS_EXPORT(vector_scatter_add_kernel);

}  // namespace kcts::kernels::vector_rows
