#include "device/kernels/expert_sort.cuh"
#include "device/kernels/octets.cuh"

namespace kcts::kernels::moe_permute {

/// An entry of another rank gets the last row, which is past the total whenever there is one.
KCTS_KERNEL void moe_permute_place_kernel(const expert_sort::Sort sort, const int64_t rows,
                                          const View inverse) {
  expert_sort::for_each_ranked(sort, [&](int64_t entry, int64_t expert, int64_t rank) {
    const int64_t row =
        expert == expert_sort::kRemote ? rows - 1 : load_index(sort.starts, expert) + rank;
    store_integer(rows_of(inverse, entry / inverse.cols, 1), entry % inverse.cols, row);
  });
}
KCTS_EXPORT(moe_permute_place_kernel);

/// A thread reads eight elements of a token, and writes them for each of its experts.
KCTS_KERNEL void moe_permute_copy_kernel(const View x, const View inverse, const View offsets,
                                         const View permuted) {
  const int64_t total = load_index(offsets, offsets.cols - 1);
  for_each_octet(x, [&](int64_t token, int64_t first) {
    const Octet octet = load_octet(x, token, first);
    for (int64_t j = 0; j < inverse.cols; ++j) {
      const int64_t row = load_index(rows_of(inverse, token, 1), j);
      if (row < total) store_octet(permuted, row, first, [&](int i) { return octet.bits[i]; });
    }
  });
}
KCTS_EXPORT(moe_permute_copy_kernel);

}  // namespace kcts::kernels::moe_permute
