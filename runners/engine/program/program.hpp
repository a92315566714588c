// A CUDA or HIP program that repeats a case's launches, and checks their result, without kcts.
#pragma once

#include <filesystem>

#include "runners/engine/worker/execute.hpp"
#include "runners/results/software.hpp"

namespace kcts::program {

inline constexpr const char* kCudaFile = "reproduce.cu";
inline constexpr const char* kHipFile = "reproduce.hip";
/// Holds the tensors that are too large to be in the source.
inline constexpr const char* kDataFile = "reproduce.bin";
/// Begins each line at a program's head that is a command to build it.
inline constexpr std::string_view kCommandMark = "//   $ ";

/// For an implementation that has the suite's kernels. It runs none of them, and writes nothing if
/// the case is declined.
void write(const std::filesystem::path& folder, const Subject& subject, const Case& c,
           const std::string& fault, const Software& software);

}  // namespace kcts::program
