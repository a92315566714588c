#pragma once

#include "device/interface/equal_runs.hpp"
#include "device/interface/row_members.hpp"

namespace kcts::kernels::group_index_select_backward {

constexpr int kChunkPicks = 16;

struct Sorted {
  Members members;
  equal_runs::Runs runs;
};

}  // namespace kcts::kernels::group_index_select_backward
