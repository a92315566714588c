#include "device/launchers/flat_tables.hpp"
#include "device/launchers/row_members.hpp"

namespace kcts::kernels::batch_index_select {

static void launch(Host& host) {
  const View output = host.view("output");
  if (output.cols == 0) return;
  const auto tables = flat_tables::locate(host, host.view("inputs"), output);
  host.launch("batch_gather_kernel", {waves_grid(host, tables.indices.cols), members_block(host)},
              tables);
}

KCTS_IMPLEMENT("batch_index_select", launch);

}  // namespace kcts::kernels::batch_index_select
