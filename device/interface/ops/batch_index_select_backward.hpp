#pragma once

#include "device/interface/equal_runs.hpp"
#include "device/interface/flat_tables.hpp"

namespace kcts::kernels::batch_index_select_backward {

constexpr int kLongRun = 32;

struct Args {
  flat_tables::Tables tables;
  equal_runs::Runs runs;
};

}  // namespace kcts::kernels::batch_index_select_backward
