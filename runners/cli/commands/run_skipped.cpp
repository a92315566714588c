#include "runners/cli/commands/run_skipped.hpp"

#include <algorithm>

#include "runners/cli/commands/run_plan.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/cards.hpp"
#include "support/text.hpp"

namespace kcts {

std::optional<RunHeader> skip_if_absent(const RunOptions& options, ResultsFolder* results) {
  if (!options.skip_absent_gpu) return std::nullopt;
  require(!options.targets.names.empty(), "--skip-absent-gpu needs --target, such as cuda:0");
  const std::vector<Target> targets = options.targets.chosen_for(options.implementation.name());
  if (!std::ranges::all_of(targets, is_absent_gpu)) return std::nullopt;

  RunOptions on_host = options;
  on_host.targets.names = {"cpu"};
  const WorkerSetup setup = worker_setup(on_host.targets, on_host.implementation);
  RunHeader header;
  knowing_ops_of(setup, {}, [&] {
    const Expectations expectations =
        on_host.implementation.expectations(on_host.targets, on_host.tier_name());
    header = RunPlan(on_host, setup, expectations, {}).header;
  });
  header.targets.clear();
  header.stale.clear();
  header.left_out.clear();
  header.planned = 0;
  for (const Target& target : targets)
    header.left_out.push_back(target.text() + " (this machine has no such GPU)");
  if (results != nullptr) {
    results->set_aside();  // what was to be resumed
    results->write({"", header, {}});
  }
  fmt::print("SKIPPED: {}\n", join(header.left_out, ", "));
  return header;
}

}  // namespace kcts
