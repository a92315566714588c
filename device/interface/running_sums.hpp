// The tensor that an op's atomics add to: the output itself, or under accumulate=f32 a wider copy
// that is rounded at the end.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::running_sums {

constexpr int kTile = 8 * kBlock;

KCTS_INLINE int64_t size_of(const View& view) { return view.batches * view.rows * view.cols; }

struct Sums {
  View start;  // absent for zeros
  View running;
  View out;
};

}  // namespace kcts::kernels::running_sums
