// Several tensors of different shapes, whose rows one launch works on.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

constexpr int kPieceCols = 1024;
constexpr int kWavesPerBlock = 4;

/// Row i of `picked` goes with row indices[i] of `table`, or with row i if there are no indices.
struct Member {
  View table;
  View picked;
  View indices;
  int64_t first_piece;
  int64_t first_pick = 0;  // a pick is a row of `picked`, numbered through all the members
};

struct Members {
  const Member* list;
  int64_t count;
  int64_t pieces;
  int64_t picks;
};

}  // namespace kcts::kernels
