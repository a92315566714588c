#pragma once

#include <filesystem>

#include "runners/results/result.hpp"

namespace kcts {

/// If the worker has left a stand-alone program in `draft`, begins it with what kcts found, and
/// with a warning unless it is safe to run. Gives the lines that tell of it once it is in `place`.
std::string finish_program(const std::filesystem::path& draft, const std::filesystem::path& place,
                           const std::string& implementation, const Result& result);

}  // namespace kcts
