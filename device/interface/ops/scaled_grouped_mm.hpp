#pragma once

#include "device/interface/grouped_product.hpp"

namespace kcts::kernels::scaled_grouped_mm {

struct Args {
  Product product;
  View scale_a;
  View scale_b;
};

}  // namespace kcts::kernels::scaled_grouped_mm
