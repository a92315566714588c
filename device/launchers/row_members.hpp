// Launches in which a wave takes a row, or a piece of one.
#pragma once

#include "device/interface/row_members.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

/// `describe(i)` gives member i.
template <class Describe>
static Members upload_members(Host& host, int count, Describe describe) {
  auto* list = host.table<Member>(count);
  int64_t pieces = 0;
  int64_t picks = 0;
  for (int i = 0; i < count; ++i) {
    list[i] = describe(i);
    list[i].first_piece = pieces;
    list[i].first_pick = picks;
    picks += list[i].picked.rows;
    pieces += list[i].picked.rows * ceil_div(list[i].picked.cols, kPieceCols);
  }
  return {host.upload(list, count), count, pieces, picks};
}

static inline Extent members_block(const Host& host) {
  return {host.target().wave_size, kWavesPerBlock};
}

/// The grid of such blocks for `waves` waves.
static inline Extent waves_grid(const Host& host, int64_t waves) {
  const Extent block = members_block(host);
  return host.capped({ceil_div(waves, block.y)}, block.x * block.y);
}

static inline Extent members_grid(const Host& host, const Members& members) {
  return waves_grid(host, members.pieces);
}

}  // namespace kcts::kernels
