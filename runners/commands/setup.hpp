#pragma once

#include "runners/commands/commands.hpp"
#include "runners/supervisor/expectations.hpp"
#include "support/text.hpp"

namespace kcts {

// What the commands that run cases make of their shared options.

inline WorkerSetup worker_setup(const Options& options) {
  return {.implementation = options.implementation,
          .python = options.python,
          .arch_files = options.arch_files,
          .timeout = options.timeout};
}

inline Expectations expectations_of(const Options& options) {
  return options.expect.empty() ? Expectations() : Expectations(options.expect);
}

inline uint64_t seed_of(const Options& options) {
  const int64_t seed = parse_integer(options.seed, "--seed");
  require(seed >= 0, "--seed must not be negative");
  return seed;
}

inline int workers_for(const Options& options, const Target& target) {
  if (options.jobs > 0) return options.jobs;
  return target.capacity() == Capacity::gpu ? 1 : available_cores();
}

}  // namespace kcts
