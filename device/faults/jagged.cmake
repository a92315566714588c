# The jagged, embedding and cache ops.

fault(cap-leaves-out-grid-y jagged_softmax "grid.x is capped as if grid.y were 1 (FBGEMM#6016)")
patch(launchers/softmax.hpp
      [[host.capped({columns.cols, segments}, kSoftmaxBlock)]]
      [[{host.capped({columns.cols}, kSoftmaxBlock).x, host.capped({1, segments}, kSoftmaxBlock).y}]])

fault(cache-grid-not-capped lru_cache_insert "a wave for each entry, with no cap on the grid (FBGEMM#5959, ROCm/hip#2253)")
patch(launchers/ops/lru_cache_insert.cpp
      [[grid_of_lines(host, args.sets.cols, block)]]
      [[{ceil_div(args.sets.cols, block.y)}]])

fault(element-counter-in-32-bits jagged_acc_weights_and_counts "the stride loop counts in an int (FBGEMM)")
patch(kernels/ops/jagged_acc_weights_and_counts.cu [[for (int64_t i = first_thread();]] [[for (int i = first_thread();]])

fault(subwarp-assumes-32-lanes subwarp_reduce "a group's sum covers at most 32 lanes (ROCm/TransformerEngine#609)")
patch(kernels/common.cuh
      [[float sum_over_lanes(float value, LaneMask mask, int width) {]]
      [[float sum_over_lanes(float value, LaneMask mask, int width) { if (width > 32) width = 32;]])

fault(long-bag-runs-never-launched embedding_bag_backward "the kernel for runs of 32 or more equal indices is never launched (FBGEMM)")
patch(launchers/ops/embedding_bag_backward.cpp [[long_pools_grid(host, entries)]] [[Extent{0}]])
