// The tables of batch_index_select and its backward, in their flat tensors.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::flat_tables {

/// Where a table starts in each flat tensor.
struct Start {
  int64_t pick;
  int64_t element;
  int64_t picked_element;
};

struct Tables {
  View elements;
  View picked;
  View indices;
  Start* starts;
  View cols;
  /// The length of a row of `picked` if it is a matrix with a band for each table, else 0.
  int64_t permuted_pitch;
};

}  // namespace kcts::kernels::flat_tables
