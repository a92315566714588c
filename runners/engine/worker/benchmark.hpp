#pragma once

#include "runners/engine/worker/execute.hpp"

namespace kcts {

/// Tests a case and, only if it passes, times it.
Result benchmark(Subject& subject, const Case& c, const ExecuteOptions& options);

}  // namespace kcts
