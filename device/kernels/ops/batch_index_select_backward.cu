// As in FBGEMM, the picks are sorted, and each run of equal ones is summed in f32 and stored once:
// a short run by a wave, a long one by a block. That meets both values of `accumulate`.
#include "device/interface/ops/batch_index_select_backward.hpp"
#include "device/kernels/equal_runs.cuh"
#include "device/kernels/flat_tables.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::batch_index_select_backward {

using equal_runs::Run;

constexpr int kWidestWave = 64;

KCTS_KERNEL void batch_count_runs_kernel(const Args args) {
  for (int64_t pick = first_thread(); pick < args.runs.picks; pick += all_threads()) {
    const int64_t row = load_index(args.tables.indices, pick);
    count_pick(args.runs, pick, row * args.tables.cols.cols + table_of(args.tables, pick));
  }
}
KCTS_EXPORT(batch_count_runs_kernel);

/// The wave of a run's first pick takes the run.
KCTS_KERNEL void batch_short_runs_kernel(const Args args) {
  for (int64_t pick = first_wave(); pick < args.runs.picks; pick += all_waves()) {
    if (args.runs.place_in_run[pick] != 0) continue;
    const Run run = run_of(args.runs, pick);
    if (run.end - run.first >= kLongRun) continue;
    const Member member = member_for(args.tables, table_of(args.tables, pick));
    const View row = table_row_of(member, pick);
    for (int64_t col = threadIdx.x; col < row.cols; col += warpSize) {
      store(row, 0, col, sum_of_picks(args.runs, member, run, 1, col));
    }
  }
}
KCTS_EXPORT(batch_short_runs_kernel);

/// Each block looks at a multiple of kLongRun. Every long run holds one; the first takes the run.
KCTS_KERNEL void batch_long_runs_kernel(const Args args) {
  __shared__ float partial_sums[kWavesPerBlock][kWidestWave];
  for (int64_t at = int64_t{blockIdx.x} * kLongRun; at < args.runs.picks;
       at += int64_t{gridDim.x} * kLongRun) {
    const int64_t pick = args.runs.order[at];
    const Run run = run_of(args.runs, pick);
    if (run.end - run.first < kLongRun || at - run.first >= kLongRun) continue;
    const Member member = member_for(args.tables, table_of(args.tables, pick));
    const View row = table_row_of(member, pick);
    for (int64_t left = 0; left < row.cols; left += warpSize) {
      const int64_t col = left + threadIdx.x;
      if (col < row.cols) {
        partial_sums[threadIdx.y][threadIdx.x] = sum_of_picks(
            args.runs, member, {run.first + threadIdx.y, run.end}, kWavesPerBlock, col);
      }
      __syncthreads();
      if (threadIdx.y == 0 && col < row.cols) {
        float sum = 0;
        for (const auto& of_wave : partial_sums) sum += of_wave[threadIdx.x];
        store(row, 0, col, sum);
      }
      __syncthreads();  // the next columns write partial_sums again
    }
  }
}
KCTS_EXPORT(batch_long_runs_kernel);

}  // namespace kcts::kernels::batch_index_select_backward
