// The segments that jagged_index_select, its keyed form and their backwards pick.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::picked_segments {

constexpr int kScanBlock = 128;

/// For each key in turn, `indices` picks from its batch of segments. Without indices, all in order.
struct Picks {
  View indices;
  int64_t batch_size;
  int64_t count;  // over all keys
};

/// A block takes a chunk of the picks, and each of its threads `per_thread` neighbours.
struct Scan {
  Picks picks;
  View lengths;
  View picked_lengths;  // an output, if present
  int64_t per_thread;
  int64_t chunks;
  int64_t* chunk_totals;
  int64_t* starts;
};

struct Selection {
  Picks picks;
  View starts;
  View picked_starts;
};

struct Rows {
  Selection selection;
  View whole;
  View picked;
};

}  // namespace kcts::kernels::picked_segments
