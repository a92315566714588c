// The state of a sort that puts picks of the same table row side by side.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::equal_runs {

using Counter = unsigned long long;  // what 64-bit atomics take

struct Slot {
  Counter tag;  // the key plus one; 0 if the slot is free
  Counter size;
  int64_t first;
};

struct Runs {
  int64_t picks;
  Slot* slots;  // two for each pick, so that a search always ends
  Counter* allotted;
  int64_t* slot_of;
  int64_t* place_in_run;
  int64_t* order;  // the result: the pick at each sorted position
};

}  // namespace kcts::kernels::equal_runs
