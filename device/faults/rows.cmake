# Layouts and atomics.

fault(output-with-input-strides cast "the output is written with the input's strides (FBGEMM#2919)")
patch(kernels/ops/cast.cu
      [[store_bits(args.y, row, col, convert(]]
      [[View y = args.y; y.row_stride = args.x.row_stride; y.col_stride = args.x.col_stride;
      store_bits(y, row, col, convert(]])

fault(vector-store-misaligned group_index_select "the vector path checks only the source's alignment (vllm#45466)")
patch(kernels/rows.cuh
      [[takes_vectors(from) && takes_vectors(to)]]
      [[takes_vectors(from) && to.col_stride == 1]])

fault(packed-add-past-the-end group_index_select_backward "a packed add of -0 reaches past the last element (pytorch#175984)")
patch(kernels/rows.cuh [[(low ? col + 1 < row.cols : col > 0)]] [[(low || col > 0)]])

fault(packed-bf16-garbage group_index_select_backward "pairs of bf16 are added as f16 (pytorch#135770)")
patch(kernels/rows.cuh [[atomic_add_bf16x2(word, pair)]] [[atomic_add_f16x2(word, pair)]])

fault(rounds-at-each-add group_index_select_backward "sums are kept in 16 bits where f32 was asked for (pytorch#198199)")
patch(launchers/ops/group_index_select_backward.cpp [[host.is("accumulate", "f32") &&]] [[false &&]])

fault(plain-add group_index_select_backward "a load and a store stand in for an atomic add")
patch(kernels/rows.cuh
      [[atomicAdd(reinterpret_cast<float*>(address_of(row, 0, col)), value);]]
      [[store(row, 0, col, load(row, 0, col) + value);]])
