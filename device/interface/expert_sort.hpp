// A counting sort of the entries of `topk_ids` by expert, for moe_align and moe_permute.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::expert_sort {

constexpr int kRemote = -1;

struct Sort {
  View ids;
  View map;       // absent if the ids are the experts
  int64_t chunk;  // the neighbouring entries that one thread takes
  /// [chunks, experts]: the entries of each, and later those in all earlier chunks.
  View tallies;
  View counts;  // of each expert
  View starts;  // of each expert's places, and their total
};

}  // namespace kcts::kernels::expert_sort
