# Gathers, scans and sorts over tables and segments.

fault(permute-flag-dropped batch_index_select "permute_output_dim_0_1 never reaches the kernels")
patch(launchers/flat_tables.hpp [[host.is("permute_output_dim_0_1", "true")]] [[false]])

fault(one-row-past-max-length dense_to_jagged "a segment that is longer than the dense axis reads one row too many")
patch(kernels/ops/dense_to_jagged.cu [[within < level.size]] [[within <= level.size]])

fault(no-values-no-padding jagged_to_padded_dense "nothing is launched if there are no values, so the padding is not written")
patch(launchers/ops/jagged_to_padded_dense.cpp [[padding.dense_rows]] [[padding.jagged.rows == 0 ? 0 : padding.dense_rows]])

fault(indices-read-as-i32 embedding_bag "i64 indices go to the kernel for i32")
patch(launchers/feature_keys.hpp [[host.view("indices")]] [=[[&] { View v = host.view("indices"); v.bytes = 4; return v; }()]=])

fault(last-merge-skipped jagged_unique_indices "the number of merge passes is log2 of the count, rounded down")
patch(launchers/feature_keys.hpp [[run < count]] [[2 * run <= count]])

fault(scan-of-two-blocks jagged_index_select "a scan over exactly two blocks skips the pass that carries the first one's total")
patch(launchers/picked_segments.hpp [[chunks > 1]] [[chunks - 1 > 1]])

fault(gradient-not-zeroed jagged_index_select_backward "atomics add to a gradient that was never zeroed")
patch(launchers/running_sums.hpp [[reset(host, sums);]] "")

fault(weights-not-gathered keyed_jagged_index_select "the kernel without weights is always chosen")
patch(launchers/ops/keyed_jagged_index_select.cpp [[host.view("weights")]] [[View{}]])

fault(wide-sums-not-copied-back keyed_jagged_index_select_backward "sums of 16-bit floats stay in their f32 workspace")
patch(launchers/ops/keyed_jagged_index_select_backward.cpp [[finish_sums(host, sums);]] "")

fault(block-of-three-warps jagged_softmax_backward "a block has 96 threads, which are not whole waves of 64")
patch(launchers/softmax.hpp [[kSoftmaxBlock = 128]] [[kSoftmaxBlock = 96]])
