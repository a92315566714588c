#include "device/kernels/padding.cuh"

namespace kcts::kernels::jagged_to_padded_dense {

/// A line takes a dense row, and walks down the offsets to the jagged one.
KCTS_KERNEL void jagged_to_padded_dense_kernel(const Padding padding, const float value,
                                               const int64_t whole) {
  const Type type = padding.dense.type;
  const int64_t fill = type == Type::i32 || type == Type::i64 ? whole : from_float(type, value);
  for (int64_t row = first_line(); row < padding.dense_rows; row += all_lines()) {
    int64_t step = padding.dense_rows / (padding.levels[0].offsets.cols - 1);
    int64_t segment = row / step;
    int64_t place = segment * padding.batch_stride;
    bool exists = true;
    for (int64_t i = 0; i < padding.depth; ++i) {
      const JaggedLevel level = padding.levels[i];
      step /= level.size;
      const int64_t within = row / step % level.size;
      place += within * level.stride;
      if (!exists) continue;
      const int64_t end = load_index(level.offsets, segment + 1);
      segment = load_index(level.offsets, segment) + within;
      exists = segment < end;
    }
    copy_or_fill_row(exists ? rows_of(padding.jagged, segment, 1) : View{},
                     rows_of(padding.dense, place, 1), fill);
  }
}
KCTS_EXPORT(jagged_to_padded_dense_kernel);

}  // namespace kcts::kernels::jagged_to_padded_dense
