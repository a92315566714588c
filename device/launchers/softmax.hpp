// What the launchers of jagged_softmax and its backward share.
#pragma once

#include "device/interface/softmax.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

constexpr int kSoftmaxBlock = 128;

static inline SoftmaxColumns softmax_columns(Host& host) {
  return {host.view("x_offsets"), host.matrix("output", 1).cols, host.integer("max_length")};
}

static inline Extent softmax_grid(const Host& host, const SoftmaxColumns& columns) {
  const int64_t segments = columns.offsets.cols - 1;
  return host.capped({columns.cols, segments}, kSoftmaxBlock);
}

}  // namespace kcts::kernels
