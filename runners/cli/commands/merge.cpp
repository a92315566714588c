#include "runners/cli/commands/setup.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/results_file.hpp"
#include "runners/cli/shard.hpp"

namespace kcts {
namespace {

void require_whole(const Run& run) {
  require(run.header.planned.has_value(),
          "{} does not say how many cases it should have, so nothing shows that it is whole",
          run.path);
  const Shard shard(run.header.shard);
  for (const Record& record : run.records) {
    require(shard.holds(record.case_text), "{} has {}, which is not in shard {}", run.path,
            record.case_text, shard.text());
  }
  require(std::ssize(run.records) == run.header.planned,
          "{} has {} of its {} cases; finish it with --resume", run.path, run.records.size(),
          run.header.planned.value_or(0));
}

}  // namespace

int merge_command(const Options& options) {
  ResultsFolder results(options.out, {.build = kBuild, .implementation = "unknown", .tier = ""});
  std::map<int64_t, Run> shards;
  Run first;
  for (const std::string& path : options.subjects) {
    Run run = read_run(path);
    require_whole(run);
    if (shards.empty()) first = {run.path, run.header, {}};
    const Shard shard(run.header.shard);
    const std::string difference = run.header.difference(first.header);
    require(difference.empty(), "{} is not from the same run as {}: it has {}", run.path,
            first.path, difference);
    require(shard.count == Shard(first.header.shard).count, "{} is shard {}, but {} is shard {}",
            run.path, shard.text(), first.path, first.header.shard);
    if (shards.contains(shard.index))
      refuse("shard {} is given twice: as {} and as {}", shard.text(), shards[shard.index].path,
             run.path);
    shards[shard.index] = std::move(run);
  }
  const int64_t count = Shard(first.header.shard).count;
  std::map<int64_t, const Record*> records;
  for (int64_t i = 0; i < count; ++i) {
    require(shards.contains(i), "shard {}/{} is missing; {} of them are given", i, count,
            shards.size());
    for (const Record& record : shards[i].records) {
      require(records.emplace(record.index, &record).second, "two shards have case number {}",
              record.index);
    }
  }

  RunHeader header = first.header;
  header.shard = "0/1";
  header.planned = std::ssize(records);
  results.set_aside();
  results.begin(header);
  for (const auto& [index, record] : records) results.append(*record);
  const Summary summary = results.finish(header);
  Console console(summary, {});
  console.print_problems();
  console.conclude(summary.total.seconds);
  return summary.verdict().status;
}

}  // namespace kcts
