#include "runners/cli/commands/commands.hpp"
#include "runners/cli/conclusion.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/cli/shard.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/results/reader.hpp"

namespace kcts {
namespace {

struct MergeOptions {
  std::vector<std::string> shards;
  std::string out;
  bool verbose = false;

  void declare(OptionList& list) {
    list.texts("results", shards, "Each shard's folder, or its results.jsonl").is_required = true;
    Option& folder = list.text("--out", out, "A folder for the whole run");
    folder.is_required = true;
    folder.on_refusal = withdraw_verdict_of_refused;
    declare_verbose(list, verbose);
  }
};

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

/// Refuses shards that are not all those of one run.
Run join_shards(const std::vector<std::string>& paths) {
  std::map<int64_t, Run> shards;
  Run first;
  for (const std::string& path : paths) {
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
    first.header.add_history(run.header);
    shards[shard.index] = std::move(run);
  }
  const int64_t count = Shard(first.header.shard).count;
  std::map<int64_t, Record*> records;
  for (int64_t i = 0; i < count; ++i) {
    require(shards.contains(i), "shard {}/{} is missing; {} of them are given", i, count,
            shards.size());
    for (Record& record : shards[i].records) {
      require(records.emplace(record.index, &record).second, "two shards have case number {}",
              record.index);
    }
  }

  Run whole{"", first.header, {}};
  whole.header.shard = "0/1";
  whole.header.planned = std::ssize(records);
  for (const auto& [index, record] : records) whole.records.push_back(std::move(*record));
  return whole;
}

ExitStatus merge(const MergeOptions& options) {
  require_inputs_kept({options.shards}, run_files(options.out));
  ResultsFolder results(options.out);
  const Run whole = join_shards(options.shards);
  results.set_aside();
  const Summary summary = results.write(whole);
  Console console(summary);
  console.introduce();
  console.print(conclusion(summary, {options.verbose, summary.total.seconds, options.out}));
  return summary.verdict().status;
}

}  // namespace

Command merge_command() { return make_command("merge", "Join the shards of a run", merge); }

}  // namespace kcts
