# Runs of equal indices, and packed atomics in the ops that update a tensor.

fault(long-runs-never-launched batch_index_select_backward "the kernel for runs of 32 or more equal indices is never launched (FBGEMM)")
patch(launchers/ops/batch_index_select_backward.cpp [[host.launch("batch_long_runs_kernel", {long_grid, block}, args);]] "")

fault(index-add-past-the-end index_add "a packed add of 0 reaches past the last element (pytorch#175984)")
patch(kernels/ops/index_add.cu [[if (has_low && has_high) {]] [[if (has_low) {]])

fault(index-add-bf16-garbage index_add "pairs of bf16 are added as f16 (pytorch#135770)")
patch(kernels/rows.cuh [[atomic_add_bf16x2(word, pair)]] [[atomic_add_f16x2(word, pair)]])

fault(partner-gets-plus-zero scatter_add "a packed add gives the other half of its word +0, which changes an unaddressed -0")
patch(kernels/rows.cuh [[low ? 0x80000000U | bits : bits << 16 | 0x8000U]] [[low ? bits : bits << 16]])
