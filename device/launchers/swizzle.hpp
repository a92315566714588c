// Reads an operand that holds block scales, in the order that `swizzle` names.
#pragma once

#include "device/interface/swizzle.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline BlockScales block_scales(Host& host, const char* name, int64_t rows, int64_t cols) {
  const Swizzle order = host.is("swizzle", "128x4")    ? Swizzle::tiles_128x4
                        : host.is("swizzle", "gfx950") ? Swizzle::gfx950
                                                       : Swizzle::none;
  return {host.matrix(name, -1), rows, cols, order};
}

}  // namespace kcts::kernels
