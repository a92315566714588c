#include <algorithm>

#include "runners/commands/setup.hpp"
#include "runners/supervisor/console.hpp"
#include "runners/supervisor/results_file.hpp"
#include "runners/worker/devices.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

struct Shard {
  explicit Shard(const std::string& text) {
    const std::vector<std::string> parts = split(text, '/');
    require(parts.size() == 2, "--shard must be i/n, such as 0/4, not '{}'", excerpt(text));
    index = parse_integer(parts[0], "the i of --shard i/n");
    count = parse_integer(parts[1], "the n of --shard i/n");
    require(index >= 0 && index < count, "--shard {}: shards count from 0, so i must be below n",
            text);
  }

  /// By the case's text, so that a case is in the same shard whatever else is selected.
  [[nodiscard]] bool holds(const Case& c) const {
    return count == 1 || stream_key(0, c.text()) % count == static_cast<uint64_t>(index);
  }

  int64_t index;
  int64_t count;
};

Plan plan_of(const Options& options) {
  const auto tier = std::find(kTierNames.begin(), kTierNames.end(), options.tier);
  if (tier == kTierNames.end()) refuse_unknown("tier", options.tier, kTierNames);
  Plan plan{static_cast<Tier>(tier - kTierNames.begin()),
            seed_of(options),
            options.cases,
            options.most_bytes,
            {}};
  for (const std::string& path : options.corpus_files) {
    for (const Case& c : parse_case_lines(read_text_file(path), path)) plan.saved.push_back(c);
  }
  return plan;
}

}  // namespace

int run_command(const Options& options) {
  const std::vector<std::string> ops = matching_ops(options.ops);
  const Plan plan = plan_of(options);
  const Shard shard(options.shard);
  const WorkerSetup setup = worker_setup(options);
  Triage triage(setup, expectations_of(options));
  const std::vector<Target> targets = targets_of(options, load_architectures(options.arch_files));

  RunHeader header{kBuild, options.implementation, options.tier, options.shard, plan.seed, {}};
  for (const Target& target : targets)
    header.targets.emplace_back(target, Worker(setup, target).info());
  std::optional<ResultsFile> results;
  if (!options.out.empty()) results.emplace(options.out, header);

  fmt::print("kcts {}: {} tier, seed {}, implementation {}\n", KCTS_VERSION, options.tier,
             plan.seed, options.implementation);
  std::vector<Job> jobs;
  std::vector<size_t> starts = {0};
  for (const auto& [target, info] : header.targets) {
    std::vector<std::string> absent;
    for (const std::string& op : ops) {
      if (!info.ops.contains(op)) {
        absent.push_back(op);
        continue;
      }
      for (const Case& c : planned_cases(op, plan, target.capacity(), info.traits,
                                         Constraints(op, info.ops.at(op)))) {
        if (shard.holds(c)) jobs.push_back({target, c});
      }
    }
    starts.push_back(jobs.size());
    fmt::print("{}: {}{}\n", target.text(), info.device,
               info.driver == "none" ? "" : ", " + info.arch + ", " + info.driver);
    if (!absent.empty()) {
      fmt::print("  not offered by the implementation: {}\n",
                 options.ops.empty() ? fmt::format("{} ops", absent.size()) : join(absent, ", "));
    }
  }

  Console console(jobs);
  bool going = true;
  for (size_t i = 0; i < targets.size() && going; ++i) {
    run_jobs(setup, std::span(jobs).subspan(starts[i], starts[i + 1] - starts[i]),
             workers_for(options, targets[i]), [&](const Job& job, Result& result) {
               if (const auto diagnosis = triage.examine(job, result)) {
                 console.print("\n" + describe(*diagnosis, job.target, setup) + "\n");
               }
               if (results) results->append(job, result);
               console.record(job, result);
               going = !options.fail_fast || !is_failure(result.status);
               return going;
             });
  }
  return console.conclude(targets, plan.tier != Tier::smoke);
}

}  // namespace kcts
