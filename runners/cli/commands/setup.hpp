#pragma once

#include <filesystem>

#include "cases/text/pasted.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/engine/supervisor/expectations.hpp"
#include "runners/engine/worker/devices.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/text.hpp"

namespace kcts {

// What the commands that run cases make of their shared options.

inline constexpr const char* kBuild = "kcts " KCTS_VERSION ", compiler " __VERSION__;

inline bool is_file(const std::string& subject) {
  std::error_code ignored;
  return std::filesystem::exists(subject, ignored);
}

/// A case's text or a replay line, or the path of a file of them.
inline std::vector<PastedCase> cases_named_by(const std::string& subject) {
  if (is_file(subject)) return parse_pasted_lines(read_text_file(subject), subject);
  require(subject.find(':') != std::string::npos,
          "'{}' is neither a file nor a case, which reads op:v1:key=value,key=value",
          excerpt(subject));
  return {parse_pasted(subject)};
}

inline WorkerSetup worker_setup(
    const Options& options,
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max()) {
  return {.implementation = options.implementation,
          .python = options.python,
          .arch_files = options.arch_files,
          .timeout = options.timeout.value_or(WorkerSetup().timeout),
          .warm_up = options.warm_up,
          .deadline = deadline,
          .written = time_written(options.implementation)};
}

/// Python and the vendors' libraries have no kernels to emulate, so with no GPU they run on the
/// CPU.
inline std::vector<Target> targets_of(const Options& options, const Architectures& architectures) {
  const bool on_host = is_python(options.implementation) || options.implementation == "vendor";
  return choose_targets(options.targets.empty() && on_host && present_gpus().empty()
                            ? std::vector<std::string>{"cpu"}
                            : options.targets,
                        architectures);
}

inline Expectations expectations_of(const Options& options, const std::string& tier) {
  const Architectures architectures = load_architectures(options.arch_files);
  return {options.expect_files, {options.implementation, tier, &architectures}};
}

inline uint64_t seed_of(const Options& options) {
  const int64_t seed = parse_integer(options.seed, "--seed");
  require(seed >= 0, "--seed must not be negative");
  return seed;
}

}  // namespace kcts
