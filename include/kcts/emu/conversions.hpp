// The conversion instructions of an emulated chip, on which the stand-ins for the vendors' names
// rest.
#pragma once

#include <kcts/minifloat.hpp>

// Constant during a launch, as warpSize is.
extern "C" const bool kcts_chip_has_defect __asm__("kcts_emu_has_defect");

namespace kcts::emu {

/// In a kernel, these give what the chip's defect makes of the right result.
uint32_t narrow_with_defect(float value, minifloat::Spec spec, minifloat::Clamp clamp) noexcept;
float widen_with_defect(uint32_t code, minifloat::Spec spec) noexcept;

KCTS_INLINE uint32_t chip_narrow(float value, minifloat::Spec spec,
                                 minifloat::Clamp clamp = minifloat::Clamp::none) {
  return kcts_chip_has_defect ? narrow_with_defect(value, spec, clamp) : narrow(value, spec, clamp);
}

KCTS_INLINE float chip_widen(uint32_t code, minifloat::Spec spec) {
  return kcts_chip_has_defect ? widen_with_defect(code, spec) : widen(code, spec);
}

}  // namespace kcts::emu
