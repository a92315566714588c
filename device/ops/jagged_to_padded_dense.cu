#include "device/kernels/padding.cuh"

namespace kcts::kernels::jagged_to_padded_dense {

struct Args {
  Padding padding;
  float value;
};

/// A line takes a dense row, and walks down the offsets to the jagged one.
KCTS_KERNEL void jagged_to_padded_dense_kernel(const Args args) {
  const Padding& padding = args.padding;
  const uint32_t fill = from_float(padding.dense.type, args.value);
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

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{describe_padding(host, "values", "output", "offsets"),
                  host.real("padding_value")};
  const Extent block = block_for_rows(host, args.padding.jagged.cols);
  KCTS_LAUNCH(host, jagged_to_padded_dense_kernel, args,
              grid_of_lines(host, args.padding.dense_rows, block), block);
}

KCTS_IMPLEMENT("jagged_to_padded_dense", launch);
#endif

}  // namespace kcts::kernels::jagged_to_padded_dense
