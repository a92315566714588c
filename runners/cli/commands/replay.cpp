#include <algorithm>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/dump_folder.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/results/paths.hpp"
#include "runners/results/reader.hpp"
#include "support/quantities.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct ReplayCommandOptions {
  std::vector<std::string> words;  // a case with spaces in it needs no quotes
  TargetOptions targets;
  ImplementationOptions implementation;
  std::string dump;

  void declare(OptionList& list) {
    list.texts("case", words,
               "A case, a whole pasted replay line, a file of either, or a results.jsonl")
        .is_required = true;
    targets.declare(list);
    implementation.declare(list);
    list.text("--dump", dump, "A folder for the inputs and the expected and actual outputs");
  }
  [[nodiscard]] std::string subject() const { return join(words, " "); }
};

/// What is to be replayed, and what was asked for but cannot be.
class Replays {
 public:
  explicit Replays(const ReplayCommandOptions& options)
      : setup(worker_setup(options.targets, options.implementation)),
        options_(options),
        architectures_(options.targets.architectures()) {
    learn_ops_of(setup);
    if (holds_results(options.subject())) {
      add_failures(read_run(options.subject()));
    } else {
      for (const PastedCase& pasted : cases_named_by(options.subject())) add_line(pasted);
    }
    if (anywhere_.empty()) return;
    for (const Target& target : options.targets.chosen_for(setup.implementation)) {
      for (const Case& c : anywhere_) jobs.push_back({target, c});
    }
  }

  WorkerSetup setup;
  std::vector<Job> jobs;
  std::vector<std::string> unknown;  // cases from a build with other ops

 private:
  /// A file never chooses what is loaded. Nor may a failure seem mended by testing something else.
  void heed(const ReplayOptions& recorded) {
    for (const auto& [name, value] : recorded) {
      require(name != "--impl" || !options_.implementation.given.empty() ||
                  value == WorkerSetup().implementation,
              "this is for the implementation {0}; give --impl with {0} or its path, or --impl "
              "builtin to try the suite's own kernels",
              shell_quote(excerpt(value)));
      require((name != "--arch-file" && name != "--profile") ||
                  !options_.targets.profiles.empty() || !options_.targets.names.empty(),
              "this is for an architecture from a profile; give --profile with it, or --target to "
              "try another");
      if (name == "--timeout" && !options_.targets.timeout)
        setup.timeout = parse_seconds(value, name);
      if (name == "--warm-up" && !options_.targets.warm_up)
        setup.warm_up = parse_seconds(value, name);
    }
  }

  void add(const Case& c, const std::string& target) {
    const bool is_placed = options_.targets.names.empty() && !target.empty();
    if (!seen_.emplace(is_placed ? target : "", c.text()).second) return;
    if (is_placed) {
      jobs.push_back({Target::parse(target, architectures_), c});
    } else {
      anywhere_.push_back(c);
    }
  }

  void add_line(const PastedCase& pasted) {
    const auto& given = pasted.options;
    heed(given);
    if (!given.contains("--target")) add(pasted.c, "");
    for (auto [target, end] = given.equal_range("--target"); target != end; ++target)
      add(pasted.c, target->second);
  }

  void add_failures(const Run& run) {
    heed(parse_options(run.header.replay_options));
    for (const Record& record : run.records) {
      if (!is_failure(record.result.status)) continue;
      if (known_case(record.case_text)) {
        add(Case::parse(record.smallest()), record.target);
      } else {
        unknown.push_back(record.case_text);
      }
    }
  }

  const ReplayCommandOptions& options_;
  Architectures architectures_;
  std::vector<Case> anywhere_;  // on the targets of the command line
  std::set<std::pair<std::string, std::string>> seen_;
};

/// As that of a run with no tier, whose cases are all the user's own.
Summary empty_summary(const ReplayCommandOptions& options, const std::vector<Job>& jobs) {
  const Architectures architectures = options.targets.architectures();
  RunHeader header{.build = kBuild,
                   .implementation = implementation_name(options.implementation.name()),
                   .tier = ""};
  header.planned = std::ssize(jobs);
  for (const Job& job : jobs) {
    if (std::ranges::count(header.targets, job.target.text(), &RunTarget::target) != 0) continue;
    RunTarget& target = header.targets.emplace_back(
        RunTarget{job.target.text(), "", "", job.target.arch, job.target.is_emulated()});
    if (!options.targets.profiles.empty())
      target.departures = architectures.departures(job.target.arch);
  }
  return Summary(header);
}

ExitStatus replay(const ReplayCommandOptions& options) {
  if (!options.dump.empty()) {
    require_inputs_kept(
        {{options.subject()}, options.targets.profiles, options.implementation.files()},
        dump_files(options.dump), "--dump");
  }
  const Replays replays(options);
  const std::vector<Job>& jobs = replays.jobs;
  if (jobs.empty() && replays.unknown.empty())
    throw RunError(fmt::format("{} has no case to replay", options.subject()));
  const Expectations expectations = options.implementation.expectations(options.targets, "");
  Expectations::Census census(expectations);
  std::optional<DumpFolder> dump;
  if (!options.dump.empty() && !jobs.empty()) dump.emplace(options.dump, jobs.size());
  std::map<std::string, Worker> workers;
  Summary summary = empty_summary(options, jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    const std::filesystem::path folder = dump ? dump->draft_of(i) : "";
    Worker& worker =
        workers.try_emplace(job.target.text(), replays.setup, job.target).first->second;
    Result result =
        worker.run(job.c, {.threads = available_cores(), .explain = true, .dump = folder});
    expectations.apply(job, result);
    census.see(job);
    summary.add({job.c.text(), job.target.text(), 0, result, true});
    fmt::print("{}", describe(job, result, job.c.text()));
    if (is_failure(result.status))
      fmt::print("  the case spans {} elements\n", measure(job.c).elements);
    if (dump && !result.script.empty()) replace_file(folder / "reproduce.py", result.script);
    if (dump) fmt::print("  tensors are in {}\n", dump->place_of(i).string());
    std::fflush(stdout);
  }
  if (dump) dump->commit();
  summary.header.unwitnessed = census.unwitnessed();
  Circumstances circumstances = summary.circumstances();
  add_list(circumstances.missing, "cases that this build does not know", replays.unknown);
  if (jobs.size() > 1) {
    fmt::print("\n");
    circumstances.subject = fmt::format("{} cases in all, {}", jobs.size(), summary.title());
  }
  const Verdict verdict = conclude(summary.total.counts, circumstances);
  fmt::print("{}\n", verdict.text);
  return verdict.status;
}

}  // namespace

Command replay_command() { return make_command("replay", "Run saved cases again", replay); }

}  // namespace kcts
