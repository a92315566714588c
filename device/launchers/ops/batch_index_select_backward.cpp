#include "device/interface/ops/batch_index_select_backward.hpp"
#include "device/launchers/equal_runs.hpp"
#include "device/launchers/flat_tables.hpp"
#include "device/launchers/row_members.hpp"
#include "device/launchers/running_sums.hpp"

namespace kcts::kernels::batch_index_select_backward {

static void launch(Host& host) {
  const View grad_input = host.view("grad_input");
  const View grad_output = host.view("grad_output");
  running_sums::reset(host, {{}, grad_input, grad_input});
  if (grad_output.cols == 0) return;

  const int64_t picks = host.view("indices").cols;
  const Args args = {flat_tables::locate(host, grad_input, grad_output),
                     equal_runs::start(host, picks)};
  host.launch("batch_count_runs_kernel", {grid_of_threads(host, picks), {kBlock}}, args);
  sort(host, args.runs);
  const Extent block = members_block(host);
  host.launch("batch_short_runs_kernel", {waves_grid(host, picks), block}, args);
  const Extent long_grid = host.capped({ceil_div(picks, kLongRun)}, block.x * block.y);
  host.launch("batch_long_runs_kernel", {long_grid, block}, args);
}

KCTS_IMPLEMENT("batch_index_select_backward", launch);

}  // namespace kcts::kernels::batch_index_select_backward
