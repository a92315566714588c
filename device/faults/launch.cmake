# Grids and 32-bit arithmetic.

fault(grid-not-capped group_index_select "one block a row, with no cap on the grid (FBGEMM#5959, ROCm/hip#2253)")
patch(launchers/row_members.hpp
      [[host.capped({ceil_div(waves, block.y)}, block.x * block.y)]]
      [[{waves}]])
patch(launchers/row_members.hpp [[{host.target().wave_size, kWavesPerBlock}]] [[{host.target().wave_size}]])

fault(rows-on-grid-y cast "a row for each block in y, which NVIDIA limits to 65535 and AMD to 65536 (vllm#45255)")
patch(launchers/ops/cast.cpp
      [[host.capped({ceil_div(args.x.cols, block), args.x.rows}, block)]]
      [[{ceil_div(args.x.cols, block), args.x.rows}]])

fault(no-stride-loop compute_scale "the grid is capped, but each thread takes one element")
patch(kernels/ops/compute_scale.cu
      [[for (int64_t i = first_thread(); i < amax.cols; i += all_threads())]]
      [[if (const int64_t i = first_thread(); i < amax.cols)]])

fault(row-offset-in-int group_index_select "a row's offset is an int (vllm#53390, FBGEMM#5755)")
patch(interface/common.hpp
      [[view.data += first * view.row_stride * view.bytes;]]
      [[view.data += int64_t{static_cast<int>(first * view.row_stride)} * view.bytes;]])

fault(loop-counter-in-32-bits cast "the stride loop counts in 32 bits")
patch(kernels/ops/cast.cu
      [[for (int64_t i = first_thread() * kVector;]]
      [[for (uint32_t i = first_thread() * kVector;]])
