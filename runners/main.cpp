#include <CLI/CLI.hpp>

#include "runners/commands/commands.hpp"
#include "runners/result.hpp"
#include "runners/supervisor/keeper.hpp"
#include "runners/worker/serve.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "kcts " KCTS_VERSION);
    app_.footer(
        "Exit status: 0 conforms; 1 does not conform; 2 bad usage or input; 3 nothing was "
        "tested, or the run could not finish.");
    app_.add_option("--python", options_.python,
                    "The interpreter for torch and .py implementations")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    // Not on each command: CLI11 reads the variable for unused ones too, over the flag.
    app_.add_option("--shrink-time", options_.shrink_time,
                    "The longest that one failure is shrunk for (60s); 0 to shrink none")
        ->envname("KCTS_SHRINK_TIME")
        ->transform(as_seconds())
        ->check(CLI::Range(0, 100'000'000));
    app_.fallthrough();
    app_.allow_extras();
    app_.require_subcommand(0, 1);

    CLI::App& run = add("run", "Run a tier of cases", run_command);
    add_subject_options(run);
    add_selection_options(run);
    run.add_option("--tier", options_.tier, "smoke (the default), gate or bringup");
    run.add_option("--cases", options_.cases,
                   "Cases to draw for each op, in place of the tier's number")
        ->check(CLI::Range(1, 1'000'000));
    run.add_option("--max-bytes", options_.most_bytes,
                   "Leave out large cases with more bytes of tensors, such as 512MiB")
        ->transform(CLI::AsSizeValue(false));
    run.add_option("--shard", options_.shard, "Run part i of n, counted from 0: i/n")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    run.add_flag("--spread", options_.spread,
                 "Share the cases out among the targets, such as a node's GPUs");
    run.add_option("--budget", options_.budget, "Start no case after this time, such as 90s or 5m")
        ->transform(as_seconds())
        ->check(CLI::Range(1, 100'000'000));
    run.add_flag("--resume", options_.resume, "Go on with the run in --out, if there is one");
    add_repeated(run, "--corpus", options_.corpus_files, "A file of saved cases to replay first");
    run.add_option("--out", options_.out, "A folder for results.jsonl, junit.xml and summary.md");
    run.add_option("--part", options_.part,
                   "Replace only this named part of the run in --out, and keep the others");
    run.add_option("--must-run", options_.must_run,
                   "The share of each op's cases, from 0 to 1, that must not be declined")
        ->check(CLI::Range(0.0, 1.0));
    run.add_flag("--fail-fast", options_.fail_fast, "Stop at the first failure");

    CLI::App& replay = add("replay", "Run saved cases again", replay_command);
    replay.add_option("case", options_.subject, "A case, a file of cases, or a results.jsonl")
        ->required();
    add_subject_options(replay);
    replay.add_option("--dump", options_.dump,
                      "A folder for the inputs and the expected and actual outputs");

    CLI::App& eval = add("eval", "Write the reference's answer for your tensors", eval_command);
    add_tensor_options(eval);
    eval.add_option("--out", options_.out, "The safetensors file to write")->required();
    eval.add_option(
        "--arch", options_.arch,
        "Predict the bits of this architecture's matrix unit, in place of the exact answer");
    add_arch_files(eval);

    CLI::App& check = add("check", "Judge outputs that were computed elsewhere", check_command);
    add_tensor_options(check);
    check.add_option("--got", options_.got, "A safetensors file of outputs")->required();
    check.add_option("--arch", options_.arch,
                     "Where they were computed; without it, bounds are conservative");
    add_arch_files(check);

    CLI::App& list = add("list", "List ops, targets, faults or kernels", list_command);
    list.add_option("what", options_.subject, "ops, targets, faults or kernels")->required();
    add_arch_files(list);

    CLI::App& audit =
        add("audit", "Run the gate tier against each fault of the catalogue", audit_command);
    add_targets(audit);
    add_selection_options(audit);
    add_repeated(audit, "--fault", options_.faults, "A glob of faults");

    CLI::App& bench =
        add("bench", "Time implementations, once their outputs have passed", bench_command);
    bench.add_option("case", options_.subjects,
                     "Cases, or files of cases, in place of the ops' own");
    add_targets(bench);
    add_repeated(bench, "--op", options_.ops, "A glob of ops");
    add_repeated(bench, "--impl", options_.implementations,
                 "As for run; the first is compared with the others");
    bench.add_option("--out", options_.out, "A folder for bench.jsonl");

    CLI::App& probe = add("probe", "Measure a GPU by experiment", probe_command);
    add_repeated(probe, "--target", options_.targets, "cuda:N, hip:N or emu:ARCH");
    add_arch_files(probe);
    probe.add_option("--out", options_.out, "The TOML profile to write");

    add_results_commands();
    add("worker", "", [](const Options&) { return serve(nullptr), 0; }).group("");
  }

  int run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      refuse_extras();  // a misspelt option is the likelier cause
      refuse("{}", error.what());
    }
    refuse_extras();
    if (!app_.get_subcommands().empty())
      return commands_.at(app_.get_subcommands().front()->get_name())(options_);
    fmt::print(stderr, "{}", app_.help());
    return kBadInput;
  }

 private:
  void add_results_commands() {
    CLI::App& merge = add("merge", "Join the shards of a run", merge_command);
    merge.add_option("results", options_.subjects, "Each shard's folder, or its results.jsonl")
        ->required();
    merge.add_option("--out", options_.out, "A folder for the whole run")->required();

    CLI::App& report = add("report", "Write a report on some runs", report_command);
    report.add_option("results", options_.subjects, "Folders, or results.jsonl files")->required();
    report.add_option(
        "--out", options_.out,
        "A .html, .md or .xml (JUnit) file; report.html beside the first results by default");

    CLI::App& diff = add("diff", "Show what changed from one run to another", diff_command);
    diff.add_option("results", options_.subjects, "Two folders, or results.jsonl files")
        ->required()
        ->expected(2);

    CLI::App& draft = add("draft", "Draft expectations from a run's failures", draft_command);
    draft.add_option("results", options_.subject, "A folder, or a results.jsonl")->required();
    draft.add_option("--out", options_.out,
                     "A TOML file to add them to, in place of printing them");
    draft.add_option("--reason", options_.reason, "Their reason");

    CLI::App& save = add("save", "Add failures to your own corpus", save_command);
    save.add_option("case", options_.subjects, "Cases, or results whose shrunk failures to take")
        ->required();
    save.add_option("--corpus", options_.corpus_files, "The file to add them to")
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    save.add_option("--reason", options_.reason, "A comment to put above them");
  }

  CLI::App& add(const std::string& name, const std::string& summary,
                int (*command)(const Options&)) {
    commands_[name] = command;
    return *app_.add_subcommand(name, summary);
  }

  static CLI::Validator as_seconds() {
    return CLI::AsNumberWithUnit(
        std::map<std::string, int64_t>{{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  }

  static void add_repeated(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                           const std::string& help) {
    app.add_option(name, values, help + "; may be repeated")->allow_extra_args(false);
  }

  void add_arch_files(CLI::App& app) {
    add_repeated(app, "--profile,--arch-file", options_.arch_files,
                 "A TOML file of architectures, such as `kcts probe` writes");
  }

  void add_targets(CLI::App& app) {
    add_repeated(app, "--target", options_.targets, "cpu, cuda:N, hip:N or emu:ARCH");
    add_arch_files(app);
    app.add_option("--timeout", options_.timeout, "Seconds for one call of the implementation (10)")
        ->check(CLI::Range(0.01, 1e6));
  }

  void add_subject_options(CLI::App& app) {
    add_targets(app);
    app.add_option("--impl", options_.implementation,
                   "builtin (the default), portable, faulty:NAME, vendor, torch, or the path of a "
                   ".so, a .py "
                   "or a program")
        ->each([this](const std::string&) { options_.names_implementation = true; });
    add_repeated(app, "--expect", options_.expect_files, "A TOML file of known failures");
  }

  void add_selection_options(CLI::App& app) {
    add_repeated(app, "--op", options_.ops, "A glob of ops");
    app.add_option("--seed", options_.seed, "Chooses the cases (0)");
    app.add_option("--jobs", options_.jobs, "Worker processes (one a core; one on a GPU)")
        ->check(CLI::Range(1, 1024));
  }

  void add_tensor_options(CLI::App& app) {
    app.add_option("op", options_.subject, "See `kcts list ops`")->required();
    app.add_option("attributes", options_.settings, "key=value");
    app.add_option("--in", options_.in, "A safetensors file of inputs")->required();
  }

  void refuse_extras() const {
    const std::vector<std::string> extras = app_.remaining(true);
    if (extras.empty()) return;
    std::vector<std::string> known;
    if (app_.get_subcommands().empty()) {
      for (const auto& command : commands_) known.push_back(command.first);
      std::erase(known, "worker");
      refuse_unknown("command", extras.front(), known);
    }
    for (const CLI::Option* option : app_.get_subcommands().front()->get_options()) {
      if (option->nonpositional()) known.push_back(option->get_name());
    }
    refuse_unknown("option", extras.front(), known);
  }

  CLI::App app_{"A conformance suite for FP8 and ragged GPU kernels", "kcts"};
  Options options_;
  std::map<std::string, int (*)(const Options&)> commands_;
};

}  // namespace
}  // namespace kcts

int main(int argc, char** argv) {
  if (argc > 2 && argv[1] == std::string_view(kcts::kKeepCommand)) return kcts::keep(argv + 2);
  return kcts::guarded([&] { return kcts::CommandLine().run(argc, argv); }, kcts::print_error);
}
