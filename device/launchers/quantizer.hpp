// Cuts a quantizer's matrix into the groups that `block` names.
#pragma once

#include "device/interface/quantizer.hpp"
#include "device/launchers/scale.hpp"

namespace kcts::kernels {

static inline Quantizer quantizer_of(const Host& host, const View& q, const View& scale_inv) {
  constexpr int64_t kStaticWidth = 128;  // any will do, as all groups have one scale
  Quantizer z{q, scale_inv, host.view("given_scale"), scale_recipe(host), 1, q.cols, q.rows,
              1, false};
  if (host.is("block", "row")) return z;
  if (host.is("block", "tensor")) {
    z.height = q.rows;
    z.down = 1;
    return z;
  }
  char* after = nullptr;
  z.height = z.given.bytes != 0 ? 1 : std::strtol(host.word("block"), &after, 10);
  z.width = z.given.bytes != 0 ? kStaticWidth : std::strtol(after + 1, nullptr, 10);
  z.down = ceil_div(q.rows, z.height);
  z.across = ceil_div(q.cols, z.width);
  z.in_strips = z.height == 1;
  return z;
}

/// Whole waves, enough for `elements` at an octet each, and at most kBlock.
static inline int64_t threads_for(const Host& host, int64_t elements) {
  const int64_t wave = host.target().wave_size;
  return least(elements < 1 ? wave : ceil_div(elements, wave * kOctet) * wave, kBlock);
}

/// For `quantize_groups`, on each of `matrices` along y.
static inline Geometry geometry_of(const Host& host, const Quantizer& z, int64_t matrices = 1) {
  const int64_t groups = z.down * z.across;
  if (z.in_strips)
    return {host.capped({ceil_div(groups * kStripLanes, kBlock), matrices}, kBlock), {kBlock}};
  const int64_t threads = threads_for(host, z.width * kOctet);
  return {host.capped({groups, matrices}, threads), {threads}};
}

}  // namespace kcts::kernels
