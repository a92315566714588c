#include "device/interface/ops/index_add.hpp"
#include "device/kernels/add_along.cuh"

namespace kcts::kernels::index_add {

using add_along::Args;
using running_sums::for_each_place;
using running_sums::Place;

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
KCTS_EXPORT(index_add_words_kernel);

}  // namespace kcts::kernels::index_add
