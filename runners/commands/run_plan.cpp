#include "runners/commands/run_plan.hpp"

#include <algorithm>
#include <fstream>

#include "runners/commands/setup.hpp"
#include "runners/supervisor/console.hpp"
#include "runners/supervisor/shard.hpp"

namespace kcts {
namespace {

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

Shard shard_of(const Options& options) {
  const char* total = std::getenv("GTEST_TOTAL_SHARDS");
  const char* index = std::getenv("GTEST_SHARD_INDEX");
  // A test program that starts kcts has taken its own shard already.
  if (!options.shard.empty() || is_program(options.implementation) ||
      (total == nullptr && index == nullptr)) {
    return Shard(options.shard.empty() ? "0/1" : options.shard);
  }
  require(total != nullptr && index != nullptr,
          "GTEST_SHARD_INDEX and GTEST_TOTAL_SHARDS must be set together");
  // It tells the test runner that the variables were heeded.
  if (const char* path = std::getenv("GTEST_SHARD_STATUS_FILE")) std::ofstream(path).flush();
  try {
    return Shard(fmt::format("{}/{}", index, total));
  } catch (const InputError& error) {
    refuse("GTEST_SHARD_INDEX/GTEST_TOTAL_SHARDS, read as {}", error.what());
  }
}

/// Makes the lists that `key_of` tells apart take turns, each in its own order.
template <class Key>
void interleave(std::vector<Job>& jobs, Key key_of) {
  std::map<std::string, size_t> counts;
  std::multimap<size_t, Job> by_turn;
  for (Job& job : jobs) {
    const size_t turn = counts[key_of(job)]++;
    by_turn.emplace(turn, std::move(job));
  }
  jobs.clear();
  for (auto& entry : by_turn) jobs.push_back(std::move(entry.second));
}

}  // namespace

RunPlan plan_run(const Options& options, const Expectations& expectations) {
  const std::vector<std::string> ops = matching_ops(options.ops);
  const Plan plan = plan_of(options);
  const Shard shard = shard_of(options);
  const WorkerSetup setup = worker_setup(options);
  const Architectures architectures = load_architectures(options.arch_files);
  const std::vector<Target> targets = targets_of(options, architectures);

  RunPlan run{{kBuild, options.implementation, options.tier, shard.text(), plan.seed, {}},
              {},
              fmt::format("kcts {}: {} tier, seed {}, implementation {}{}\n", KCTS_VERSION,
                          options.tier, plan.seed, options.implementation,
                          shard.count == 1 ? "" : ", shard " + shard.text())};
  uint64_t digest = expectations.digest();
  for (size_t number = 0; number < targets.size(); ++number) {
    const Target& target = targets[number];
    const TargetInfo info = Worker(setup, target).info();
    run.header.targets.push_back(
        {target.text(), info.device, info.driver, info.arch, target.is_emulated()});
    if (architectures.all().contains(info.arch)) {
      for (const auto& property : properties_of(architectures.find(info.arch)))
        digest = stream_key(digest, property.second);
    }
    Plan own = plan;
    for (const Case& c : expectations.witnesses(target)) own.saved.push_back(c);
    std::vector<std::string> absent;
    for (const std::string& op : ops) {
      if (!info.ops.contains(op)) {
        absent.push_back(op);
        continue;
      }
      for (const Case& c : planned_cases(op, own, target.capacity(), info.traits,
                                         Constraints(op, info.ops.at(op)))) {
        const std::string text = c.text();
        if (options.spread && stream_key(1, text) % targets.size() != number) continue;
        digest = stream_key(digest + number, text);
        run.jobs.push_back({target, c, std::ssize(run.jobs)});
      }
    }
    run.greeting += fmt::format("{}: {}{}\n", target.text(), info.device,
                                info.driver == "none" ? "" : ", " + info.arch + ", " + info.driver);
    if (!absent.empty()) {
      run.greeting += fmt::format(
          "  not offered by the implementation: {}\n",
          options.ops.empty() ? fmt::format("{} ops", absent.size()) : join(absent, ", "));
    }
  }
  // A run that was cut down on purpose cannot tell that a pattern matches nothing.
  if (options.cases == 0 && options.most_bytes == 0)
    run.header.stale = expectations.unmatched(run.jobs);
  if (shard.count > 1)
    std::erase_if(run.jobs, [&](const Job& job) { return !shard.holds(job.c.text()); });
  run.header.plan = fmt::format("{:016x}", digest);
  run.header.planned = std::ssize(run.jobs);
  run.header.replay_options = replay_options(setup);

  if (options.budget > 0) {
    interleave(run.jobs, [](const Job& job) { return job.c.op() + job.target.text(); });
  } else {
    interleave(run.jobs, [](const Job& job) {
      return job.target.capacity() == Capacity::gpu ? job.target.text() : "";
    });
  }
  return run;
}

}  // namespace kcts
