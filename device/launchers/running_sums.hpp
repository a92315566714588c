// The launches that come before and after an op's atomic adds.
#pragma once

#include "device/interface/running_sums.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::running_sums {

static inline Extent tiles_of(const Host& host, const View& view) {
  return host.capped({ceil_div(size_of(view), kTile)}, kBlock);
}

static inline void reset(Host& host, const Sums& sums) {
  host.launch("sums_start_kernel", {tiles_of(host, sums.out), {kBlock}}, sums);
}

/// Sums that begin at `start`, or at zero.
static inline Sums begin_sums(Host& host, const View& out, const View& start = {}) {
  Sums sums = {start, out, out};
  if (host.is("accumulate", "f32") && out.type != Type::f32) {
    sums.running = host.scratch(Type::f32, out.batches * out.rows, out.cols);
    sums.running.batches = out.batches;
    sums.running.rows = out.rows;
    sums.running.batch_stride = out.rows * out.cols;
  }
  reset(host, sums);
  return sums;
}

static inline void finish_sums(Host& host, const Sums& sums) {
  if (sums.running.type == sums.out.type) return;
  host.launch("sums_round_kernel", {tiles_of(host, sums.out), {kBlock}}, sums);
}

}  // namespace kcts::kernels::running_sums
