#pragma once

#include "device/interface/scaled_product.hpp"

namespace kcts::kernels::moe_mm {

struct Args {
  View a;
  View b;
  View out;
  View sorted_ids;
  View expert_ids;
  View total;
  View weights;  // a row for each token
  Scaling scaling;
  int64_t topk;
  int64_t block_size;
};

}  // namespace kcts::kernels::moe_mm
