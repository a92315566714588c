#pragma once

#include "runners/commands/commands.hpp"
#include "runners/reports/run.hpp"
#include "runners/supervisor/expectations.hpp"

namespace kcts {

struct RunPlan {
  RunHeader header;
  std::vector<Job> jobs;  // of this shard, in the order in which to start them
  std::string greeting;   // what is about to run, and where
};

/// Opens each target, and draws its cases.
RunPlan plan_run(const Options& options, const Expectations& expectations);

}  // namespace kcts
