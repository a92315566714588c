#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::index_add {

/// A row of `src` touches at most this many 32-bit words of the sums, wherever it starts.
KCTS_INLINE View words_of(View src) {
  src.cols = src.cols / 2 + 1;
  return src;
}

}  // namespace kcts::kernels::index_add
