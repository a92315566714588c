#include "runners/cli/commands/replay_plan.hpp"

#include <algorithm>

#include "runners/cli/commands/run_options.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/results/paths.hpp"
#include "runners/results/reader.hpp"
#include "support/quantities.hpp"

namespace kcts {

void ReplayCommandOptions::declare(OptionList& list) {
  list.texts("case", words,
             "A case, a whole pasted replay line, a file of either, a results.jsonl or a dump; or "
             "with --in, an op and its attributes");
  tensors.declare(list);
  targets.declare(list);
  implementation.declare(list);
  list.text("--dump", dump, "A folder for the inputs and the expected and actual outputs");
  list.flag("--shrink", shrinks, "Look for the smallest case that fails in the same way");
  declare_shrink_time(list, shrink_time);
  declare_repeat(list, repeat);
  list.text("--out", out, "A folder for results.jsonl, junit.xml and summary.md").on_refusal =
      withdraw_verdict_of_refused;
}

RunHeader ReplayCommandOptions::subject_header() const {
  return {
      .build = kBuild, .implementation = implementation_name(implementation.name()), .tier = ""};
}

Replays::Replays(const ReplayCommandOptions& options)
    : setup(worker_setup(options.targets, options.implementation)),
      repeat(std::max<int64_t>(options.repeat, 1)),
      options_(options),
      architectures_(options.targets.architectures()) {
  if (names_results(options.subject())) {
    add_failures(read_run(options.subject()));
  } else {
    for (const PastedCase& pasted : cases_named_by(options.subject(), options.tensors))
      add_line(pasted);
  }
  if (anywhere_.empty()) return;
  for (const Target& target : options.targets.chosen_for(setup.implementation)) {
    for (const Case& c : anywhere_) add_job(target, c);
  }
}

void Replays::heed(const ReplayOptions& recorded) {
  for (const auto& [name, value] : recorded) {
    require(name != "--impl" || !options_.implementation.given.empty() ||
                value == WorkerSetup().implementation,
            "this is for the implementation {0}; give --impl with {0} or its path, or --impl "
            "builtin to try the suite's own kernels",
            shell_quote(excerpt(value)));
    require((name != "--arch-file" && name != "--profile") || !options_.targets.profiles.empty() ||
                !options_.targets.names.empty(),
            "this is for an architecture from a profile; give --profile with it, or --target to "
            "try another");
    require(name != "--kernels" || !options_.targets.kernels.empty(),
            "this is for the kernels in {}; give --kernels with that folder, or --kernels "
            "builtin to try the built-in ones",
            shell_quote(excerpt(value)));
    if (name == "--timeout" && !options_.targets.timeout)
      setup.timeout = parse_seconds(value, name);
    if (name == "--warm-up" && !options_.targets.warm_up)
      setup.warm_up = parse_seconds(value, name);
  }
  if (options_.repeat == 0) repeat = std::max(repeat, times_in(recorded));
  if (options_.targets.without.empty()) heed_features(recorded);
}

void Replays::heed_features(const ReplayOptions& recorded) {
  std::vector<std::string> names;
  for (auto [option, end] = recorded.equal_range("--without"); option != end; ++option)
    names.push_back(option->second);
  require((jobs.empty() && anywhere_.empty()) || features_named(names) == setup.without,
          "these cases differ in --without; replay them apart, or give --without for all");
  setup.without = features_named(names);
}

void Replays::add_job(const Target& target, const Case& c) {
  if (seen_.emplace(target.text(), c.text()).second) jobs.push_back({target, c, std::ssize(jobs)});
}

void Replays::add(const Case& c, const std::string& target) {
  if (options_.targets.names.empty() && !target.empty()) {
    add_job(Target::parse(target, architectures_), c);
  } else {
    anywhere_.push_back(c);
  }
}

void Replays::add_line(const PastedCase& pasted) {
  const auto& given = pasted.options;
  heed(given);
  reasons.emplace(pasted.c.text(), pasted.reason);
  if (!given.contains("--target")) add(pasted.c, "");
  for (auto [target, end] = given.equal_range("--target"); target != end; ++target)
    add(pasted.c, target->second);
}

void Replays::add_failures(const Run& run) {
  heed(parse_options(run.header.replay_options));
  for (const Record& record : run.records) {
    if (!is_failure(record.result.status)) continue;
    if (known_case(record.case_text)) {
      const Case c = smallest_case(run.header, record, options_.tensors);
      add(c, record.target);
      reasons.emplace(c.text(), record.result.saved_for);
      if (record.result.intermittent && options_.repeat == 0) repeat = kRunsToRecur;
    } else {
      unknown.push_back(record.case_text);
    }
  }
}

}  // namespace kcts
