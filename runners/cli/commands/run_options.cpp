#include "runners/cli/commands/run_options.hpp"

#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/files/parts.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "support/quantities.hpp"
#include "support/text.hpp"

namespace kcts {

using Text = const std::string&;

void declare_repeat(OptionList& list, int64_t& times) {
  list.count("--repeat", times, kMostRepeats,
             "Run each case this many times, to find failures that come and go");
}

void RunOptions::declare_plan(OptionList& list) {
  const auto read_tier = [this](Text text) {
    for (const std::string& name : split(text, ',')) tiers.insert(parse_tier(name));
    require(tiers.size() - tiers.count(Tier::basics) <= 1,
            "--tier is given twice, and only basics can go with another tier");
  };
  const auto read_bytes = [this](Text text) { most_bytes = parse_bytes(text, "--max-bytes"); };
  const auto read_shard = [this](Text text) { shard = Shard(text); };

  targets.declare(list);
  implementation.declare(list);
  selection.declare(list);
  list.add("--tier", "TEXT", read_tier,
           "basics, smoke (the default), gate or bringup; or basics and another, as basics,smoke")
      .takes = Option::Takes::many;
  list.count("--cases", cases, 1'000'000,
             "Cases to generate for each op, in place of the tier's number");
  list.add("--max-bytes", "SIZE", read_bytes,
           "Leave out large cases with more bytes of tensors, such as 512MiB or 1.5G");
  list.add("--shard", "TEXT", read_shard, "Run part i of n, counted from 0: i/n").takes =
      Option::Takes::last;
  list.flag("--spread", spread, "Share the cases out among the targets, such as a node's GPUs");
  list.texts("--corpus", corpus_files, "A file of saved cases to replay first");
  list.texts("--skip", skips, "A glob of ops or of cases to leave out");
}

void RunOptions::declare(OptionList& list) {
  const auto read_share = [this](Text text) { must_run = parse_share(text, "--must-run"); };

  declare_plan(list);
  declare_repeat(list, repeat);
  list.time("--budget", budget, 1, "Start no case after this time, such as 90s, 1h30m or 00:10:00");
  list.flag("--resume", resume, "Go on with the run in --out, if there is one");
  list.text("--out", out, "A folder for results.jsonl, junit.xml and summary.md").on_refusal =
      [this](Text folder) { withdraw_verdict_of_refused(out = folder); };
  list.text("--part", part, "Replace only this named part of the run in --out, and keep the others")
      .on_refusal = [this](Text name) { withdraw_refused_part(out, name); };
  list.add("--must-run", "SHARE", read_share,
           "The share of each op's cases that must not be declined, such as 0.5 or 50%");
  list.flag("--fail-fast", fail_fast, "Stop at the first failure");
  list.flag("--skip-absent-gpu", skip_absent_gpu,
            "Exit 77 if every target is a GPU that this machine does not have");
  declare_verbose(list, verbose);
}

}  // namespace kcts
