#include "device/kernels/expert_sort.cuh"

namespace kcts::kernels::moe_align {

using expert_sort::Sort;

/// An expert's last entry comes first, which the reference would not choose.
KCTS_KERNEL void moe_align_place_kernel(const Sort sort, const View sorted_ids) {
  expert_sort::for_each_ranked(sort, [&](int64_t entry, int64_t expert, int64_t rank) {
    const int64_t end = load_index(sort.starts, expert) + load_index(sort.counts, expert);
    store_integer(sorted_ids, end - 1 - rank, entry);
  });
}
KCTS_EXPORT(moe_align_place_kernel);

KCTS_KERNEL void moe_align_pad_kernel(const View starts, const View counts, const int64_t padding,
                                      const View sorted_ids) {
  for (int64_t place = first_thread(); place < sorted_ids.cols; place += all_threads()) {
    const int64_t expert = segment_holding(starts, place);
    if (expert == counts.cols || place - load_index(starts, expert) >= load_index(counts, expert))
      store_integer(sorted_ids, place, padding);
  }
}
KCTS_EXPORT(moe_align_pad_kernel);

KCTS_KERNEL void moe_align_total_kernel(const View starts, const View total) {
  store_integer(total, 0, load_index(starts, starts.cols - 1));
}
KCTS_EXPORT(moe_align_total_kernel);

}  // namespace kcts::kernels::moe_align
