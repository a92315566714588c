// A run that several commands make between them, as GoogleTest's tests do. Each writes a part in a
// folder of its own, and the folder above has the whole.
#pragma once

#include "runners/results/run.hpp"

namespace kcts {

/// Withdraws the verdict of the whole, and gives the part's folder. Hold the lock of the whole.
std::string begin_part(const std::string& folder, const std::string& part,
                       const RunHeader& subject);
/// For a command line that was refused: the part's earlier results no longer count.
void withdraw_refused_part(const std::string& folder, const std::string& part);
/// Joins the parts that are of the same code, tier and seed as `latest`.
void join_parts(const std::string& folder, const RunHeader& latest);
/// For a part that could not finish: the whole is incomplete, but still shows what the others
/// found.
void join_parts_after_error(const std::string& folder, const RunHeader& subject);

}  // namespace kcts
