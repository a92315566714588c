// What the console says at the end of a run.
#pragma once

#include "runners/results/summary.hpp"

namespace kcts {

struct ConclusionOptions {
  bool verbose;
  double seconds;
  std::string folder;  // of the results; empty if they were not kept
};

/// The causes, what was not tested, where to read more, and the verdict. For a run that passes,
/// that is at most 11 lines. `verbose` puts a table and notes before it, and shortens nothing.
std::string conclusion(const Summary& run, const ConclusionOptions& options);

}  // namespace kcts
