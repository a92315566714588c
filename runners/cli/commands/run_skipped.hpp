// `kcts run --skip-absent-gpu`, on a machine that lacks the GPU.
#pragma once

#include "runners/cli/commands/run_options.hpp"
#include "runners/cli/files/results_folder.hpp"

namespace kcts {

/// If the run is to be skipped, says so, and gives the header of a run with no targets. All input
/// is checked first, so that a mistake does not wait for a machine that has the GPU. `results` may
/// be null.
std::optional<RunHeader> skip_if_absent(const RunOptions& options, ResultsFolder* results);

}  // namespace kcts
