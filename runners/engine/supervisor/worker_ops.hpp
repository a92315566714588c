#pragma once

#include "runners/engine/supervisor/worker_process.hpp"

namespace kcts {

/// Does `work`, which reads cases, globs of ops or expectations, with a CaseSpace for each op that
/// the implementation offers and only its own process defines. A worker is then kept until this
/// process ends, to draw and measure their cases.
///
/// Python is slow to start, and most files define no op. So unless a file plainly does, it is asked
/// only once `work` has thrown InputError, and `work` is then done again.
void knowing_ops_of(const WorkerSetup& setup, const std::vector<std::string>& targets,
                    const std::function<void()>& work);

/// The same at once, for a command that runs no case. An empty name adds nothing.
void learn_ops_in(const std::string& implementation, const std::string& python);

}  // namespace kcts
