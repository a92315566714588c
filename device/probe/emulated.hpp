// Instructions that the emulator has for the probe alone, since kernels reach the real ones only
// through inline assembly.
#pragma once

#include "device/probe/probe.hpp"

namespace kcts::probe::emulated {

struct Instructions {
  bool fp8;
  bool add_f16x2;
  bool add_bf16x2;
};

Instructions instructions();
uint32_t to_e4m3(float value);
float dot(const Dot& operands, bool is_fp8);

}  // namespace kcts::probe::emulated
