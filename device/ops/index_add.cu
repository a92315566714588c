#include "device/kernels/add_along.cuh"

namespace kcts::kernels::index_add {

using add_along::Args;
using add_along::Axis;
using running_sums::for_each_place;
using running_sums::Place;

/// A row of `src` touches at most this many 32-bit words of the sums, wherever it starts.
KCTS_INLINE View words_of(View src) {
  src.cols = src.cols / 2 + 1;
  return src;
}

/// For whole contiguous rows of 16-bit sums. A thread adds to both halves of a word at once; which
/// columns share a word depends on the address of the row.
KCTS_KERNEL void index_add_words_kernel(const Args args) {
  for_each_place(words_of(args.src), [&](const Place& word) {
    const View from = line_at(args.src, word);
    const View to = line_at(args.sums, target_of(args, {word.batch, word.row, 0}));
    const int64_t col = 2 * word.col - (is_aligned(to.data, sizeof(uint32_t)) ? 0 : 1);
    const bool has_low = col >= 0 && col < to.cols;
    const bool has_high = col + 1 < to.cols;
    const uint32_t low = has_low ? load_bits(from, 0, col) : 0;
    const uint32_t high = has_high ? load_bits(from, 0, col + 1) : 0;
    if (has_low && has_high) {
      atomic_add_pair(to.type, reinterpret_cast<uint32_t*>(address_of(to, 0, col)),
                      high << 16 | low);
    } else if (has_low || has_high) {
      atomic_add_half(cols_of(to, has_low ? col : col + 1, 1), 0, low | high);
    }
  });
}

#ifdef KCTS_EMULATED
/// The index list, repeated along the other axes of `src`.
static View broadcast_index(const Args& args) {
  const auto stride = [&](Axis axis) { return axis == args.axis ? args.index.col_stride : 0; };
  return {args.index.data,    args.src.batches,      args.src.rows,
          args.src.cols,      stride(Axis::batches), stride(Axis::rows),
          stride(Axis::cols), args.index.bytes,      args.index.type};
}

static void launch(Host& host) {
  add_along::run(host, [&](Args args) {
    args.index = broadcast_index(args);
    if (args.sums.bytes != 2 || args.sums.col_stride != 1 || args.axis == Axis::cols) {
      return add_elements(host, args);
    }
    KCTS_LAUNCH(host, index_add_words_kernel, args,
                running_sums::tiles_of(host, words_of(args.src)), {kBlock});
  });
}

KCTS_IMPLEMENT("index_add", launch);
#endif

}  // namespace kcts::kernels::index_add
