#include "device/kernels/tuned/vector_rows.cuh"

namespace kcts::kernels::vector_rows {

KCTS_KERNEL void KCTS_BLOCKS_AT_ONCE(4) vector_gather_kernel(const Members members) {
  for_each_vector(
      members,
      [](const Member& m, int64_t /*row*/, int64_t index, int64_t vector) {
        return vector_at(m.table, index, vector);
      },
      [](const Member& m, int64_t row, int64_t /*index*/, int64_t vector, uint4 value) {
        vector_at(m.picked, row, vector) = value;
      });
}
KCTS_EXPORT(vector_gather_kernel);

}  // namespace kcts::kernels::vector_rows
