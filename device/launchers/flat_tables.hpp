// Finds where the tables of batch_index_select and its backward start.
#pragma once

#include "device/interface/flat_tables.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::flat_tables {

/// `picked` must not be empty.
static inline Tables locate(Host& host, const View& elements, const View& picked) {
  const View counts = host.view("input_num_indices");
  const View indices = host.view("indices");
  const View cols = host.view("input_columns");
  const bool permuted = host.is("permute_output_dim_0_1", "true");
  auto* starts = reinterpret_cast<Start*>(host.scratch(Type::u8, counts.cols, sizeof(Start)).data);
  host.launch("table_starts_kernel", {{1}, {1}}, starts, counts, host.view("input_rows"), cols,
              permuted);
  return {elements, picked, indices,
          starts,   cols,   permuted ? picked.cols / (indices.cols / counts.cols) : 0};
}

}  // namespace kcts::kernels::flat_tables
