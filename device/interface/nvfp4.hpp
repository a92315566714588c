#pragma once

#include "device/interface/swizzle.hpp"

namespace kcts::kernels::nvfp4 {

constexpr int kNvfp4Block = 16;

enum class Preset : uint8_t { vllm, torchao, aiter, transformer_engine };

/// Either op's operands. `values` is x, or y.
struct Args {
  View values;
  View q;
  BlockScales scales;
  View global;  // may be absent
  bool is_inverse;
  Preset preset;
};

}  // namespace kcts::kernels::nvfp4
