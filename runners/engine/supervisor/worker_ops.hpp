#pragma once

#include "runners/engine/supervisor/worker_process.hpp"

namespace kcts {

/// Adds a CaseSpace for each op that the implementation offers and only its own process defines.
/// A worker is then kept until this process ends, to draw and measure their cases. Call it before
/// any case, glob of ops or expectation is read.
void learn_ops_of(const WorkerSetup& setup);

}  // namespace kcts
