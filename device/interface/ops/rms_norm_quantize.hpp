#pragma once

#include "device/interface/quantizer.hpp"

namespace kcts::kernels::rms_norm_quantize {

struct Args {
  View x;
  View weight;
  View residual;
  View residual_out;
  float epsilon;
  Quantizer quantizer;
};

}  // namespace kcts::kernels::rms_norm_quantize
