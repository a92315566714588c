// The arguments of the kernels that the runner itself launches on GPUs.
#pragma once

#include <cstdint>

namespace kcts::service {

/// Word i is first + i x step.
struct Words {
  uint32_t* words;
  uint64_t count;
  uint32_t first;
  uint32_t step;
  unsigned long long* matches;  // null to write the words; otherwise those that hold are counted
};

struct Delay {
  uint32_t* never_written;
  uint32_t rounds;
};

/// No GPU is quicker at one round: six operations, each waiting for the last.
inline constexpr double kLeastRoundSeconds = 5e-9;

}  // namespace kcts::service
