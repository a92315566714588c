// Several tensors whose rows are whole, aligned vectors.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::vector_rows {

constexpr int64_t kVectorBytes = 16;
constexpr int kRowsInFlight = 4;

struct Rows {
  void* first;
  int64_t pitch;  // in vectors
};

/// Row i of `picked` goes with row indices[i] of `table`.
struct Member {
  Rows table;
  Rows picked;
  View indices;
  int64_t count;
  int64_t vectors;  // of a row
  int lanes_log2;   // of the threads that share a row
};

struct Members {
  const Member* list;
  int64_t count;
  Type type;
};

}  // namespace kcts::kernels::vector_rows
