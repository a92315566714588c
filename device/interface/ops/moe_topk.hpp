#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::moe_topk {

constexpr int kTokenLanes = 8;
constexpr int kMostGroups = 64;

struct Args {
  View logits;
  View bias;
  View ids;
  View weights;
  int groups;
  int kept_groups;
  float routed_scale;
  bool is_softmax;
  bool renormalizes;
};

}  // namespace kcts::kernels::moe_topk
