#pragma once

#include "device/interface/quantizer.hpp"

namespace kcts::kernels::quantize_blockwise {

constexpr int kTile = 128;

struct TileArgs {
  View x;
  Quantizer plain;
  Quantizer turned;  // of the transpose
};

}  // namespace kcts::kernels::quantize_blockwise
