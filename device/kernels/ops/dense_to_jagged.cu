#include "device/kernels/padding.cuh"

namespace kcts::kernels::dense_to_jagged {

/// A line takes a jagged row, and searches up the offsets for the dense one.
KCTS_KERNEL void dense_to_jagged_kernel(const Padding padding) {
  for (int64_t row = first_line(); row < padding.jagged.rows; row += all_lines()) {
    int64_t position = row;
    int64_t place = 0;
    bool exists = true;
    for (int64_t i = padding.depth - 1; i >= 0 && exists; --i) {
      const JaggedLevel level = padding.levels[i];
      const int64_t segment = segment_holding(level.offsets, position);
      const int64_t within = position - load_index(level.offsets, segment);
      exists = segment < level.offsets.cols - 1 && within < level.size;
      place += within * level.stride;
      position = segment;
    }
    place += position * padding.batch_stride;
    copy_or_fill_row(exists ? rows_of(padding.dense, place, 1) : View{},
                     rows_of(padding.jagged, row, 1), 0);
  }
}
KCTS_EXPORT(dense_to_jagged_kernel);

}  // namespace kcts::kernels::dense_to_jagged
