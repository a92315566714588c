#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::lru_cache_insert {

constexpr int kSetWaves = 4;

/// An input, and the output that starts as a copy of it.
struct Updated {
  View old;
  View now;
};

struct Args {
  View sets;
  View indices;
  Updated state;
  Updated times;
  Updated lines;
  Updated weights;
  View conflict_misses;
  int64_t time_stamp;
};

}  // namespace kcts::kernels::lru_cache_insert
