#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstring>
#include <span>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/inputs_kept.hpp"
#include "runners/engine/supervisor/keeper.hpp"
#include "runners/engine/worker/serve.hpp"
#include "runners/results/result.hpp"
#include "support/error.hpp"
#include "support/quantities.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr double kMostSeconds = 1e8;

/// An option whose text goes to `read`, with the option's name. CLI11's own reading of numbers
/// takes `010` for 8, and lets `nan` into any range.
CLI::Option* add_read(CLI::App& app, const std::string& name, const std::string& type,
                      const std::function<void(const std::string&)>& read,
                      const std::string& help) {
  return app.add_option_function<std::string>(name, read, help)->type_name(type);
}

template <class Count>
void add_count(CLI::App& app, const std::string& name, Count& count, int64_t most,
               const std::string& help) {
  const auto read = [=, &count](const std::string& text) {
    const int64_t number = parse_integer(trim(text), name);
    require(number >= 1 && number <= most, "{} must be from 1 to {}, not {}", name, most, number);
    count = static_cast<Count>(number);
  };
  add_read(app, name, "N", read, help);
}

/// A time that is kept in whole seconds is rounded up.
template <class Seconds>
CLI::Option* add_time(CLI::App& app, const std::string& name, Seconds& time, double least,
                      const std::string& help) {
  const auto read = [=, &time](const std::string& text) {
    const double seconds = parse_seconds(text, name);
    require(seconds >= least && seconds <= kMostSeconds,
            "{} must be from {:g} to {:.0f} seconds, not {}", name, least, kMostSeconds,
            excerpt(text));
    time = std::is_integral_v<Seconds> ? std::ceil(seconds) : seconds;
  };
  return add_read(app, name, "TIME", read, help);
}

/// An unset shell variable leaves an option with no text, or with the next option as its text.
void require_values(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) {
    const std::string name = option->get_name();
    if (option->get_expected_min() == 0 || name == "--reason") continue;
    for (const std::string& value : option->results()) {
      require(!trim(value).empty(), "{} must not be empty", name);
      require(!value.starts_with("--") || !option->nonpositional(),
              "{} needs a value, but is followed by {}", name, excerpt(value));
    }
  }
}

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
    add_time(app_, "--shrink-time", options_.shrink_time, 0,
             "The longest that one failure is shrunk for (60s); 0 to shrink none")
        ->envname("KCTS_SHRINK_TIME");
    app_.fallthrough();
    app_.allow_extras();
    app_.require_subcommand(0, 1);

    CLI::App& run = add("run", "Run a tier of cases", run_command);
    add_subject_options(run);
    add_selection_options(run);
    run.add_option("--tier", options_.tier, "smoke (the default), gate or bringup");
    add_count(run, "--cases", options_.cases, 1'000'000,
              "Cases to draw for each op, in place of the tier's number");
    add_read(
        run, "--max-bytes", "SIZE",
        [this](const std::string& text) { options_.most_bytes = parse_bytes(text, "--max-bytes"); },
        "Leave out large cases with more bytes of tensors, such as 512MiB or 1.5G");
    run.add_option("--shard", options_.shard, "Run part i of n, counted from 0: i/n")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    run.add_flag("--spread", options_.spread,
                 "Share the cases out among the targets, such as a node's GPUs");
    add_time(run, "--budget", options_.budget, 1,
             "Start no case after this time, such as 90s, 1h30m or 00:10:00");
    run.add_flag("--resume", options_.resume, "Go on with the run in --out, if there is one");
    add_repeated(run, "--corpus", options_.corpus_files, "A file of saved cases to replay first");
    run.add_option("--out", options_.out, "A folder for results.jsonl, junit.xml and summary.md");
    run.add_option("--part", options_.part,
                   "Replace only this named part of the run in --out, and keep the others");
    add_read(
        run, "--must-run", "SHARE",
        [this](const std::string& text) { options_.must_run = parse_share(text, "--must-run"); },
        "The share of each op's cases that must not be declined, such as 0.5 or 50%");
    run.add_flag("--fail-fast", options_.fail_fast, "Stop at the first failure");

    CLI::App& replay = add("replay", "Run saved cases again", replay_command);
    replay
        .add_option_function<std::vector<std::string>>(
            "case", [this](const auto& words) { options_.subject = join(words, " "); },
            "A case, a whole pasted replay line, a file of either, or a results.jsonl")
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
      parse(std::span(argv, argc));
    } catch (const CLI::ParseError& request) {
      return app_.exit(request);  // for help, or for the version
    } catch (const InputError& error) {
      print_error(error.what());
      for (const char* command : {"run", "merge"}) {
        for (const std::string& folder :
             app_.get_subcommand(command)->get_option("--out")->results())
          withdraw_verdict_in(folder);
      }
      return kBadInput;
    }
    if (app_.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app_.help());
      return kBadInput;
    }
    const CLI::App& command = *app_.get_subcommands().front();
    require_inputs_kept(command.get_name(), options_);
    return commands_.at(command.get_name())(options_);
  }

 private:
  void parse(std::span<const char* const> words) {
    std::vector<std::string> reversed;
    for (const std::string_view word : words.subspan(1)) {
      // CLI11 would take the next word as the value of `--option=`.
      const bool lacks_value = word.starts_with("--") && word.find('=') == word.size() - 1;
      reversed.emplace(reversed.begin(), word.substr(0, word.size() - (lacks_value ? 1 : 0)));
      if (lacks_value) reversed.emplace(reversed.begin());
    }
    try {
      app_.parse(reversed);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) throw;
      refuse_extras();  // a misspelt option is the likelier cause
      refuse("{}", error.what());
    }
    refuse_extras();
    require_values(app_);
    for (const CLI::App* command : app_.get_subcommands()) require_values(*command);
  }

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
    add_time(app, "--timeout", options_.timeout, 0.01, "For one call of the implementation (10s)");
    add_time(app, "--warm-up", options_.warm_up, 0,
             "For a call that compiles first (30 times --timeout, and at least 30s)");
  }

  void add_subject_options(CLI::App& app) {
    add_targets(app);
    app.add_option("--impl", options_.implementation,
                   "builtin (the default), portable, faulty:NAME, vendor, torch, or the path of a "
                   ".so, a .py or a program")
        ->each([this](const std::string&) { options_.names_implementation = true; });
    add_repeated(app, "--expect", options_.expect_files, "A TOML file of known failures");
  }

  void add_selection_options(CLI::App& app) {
    add_repeated(app, "--op", options_.ops, "A glob of ops");
    app.add_option("--seed", options_.seed, "Chooses the cases (0)");
    add_count(app, "--jobs", options_.jobs, 1024, "Worker processes (one a core; one on a GPU)");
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
    known.insert(known.end(), {"--python", "--shrink-time"});
    require_values(*app_.get_subcommands().front());  // as in `--out --tier gate`
    refuse_unknown("option", extras.front().substr(0, extras.front().find('=')), known);
  }

  CLI::App app_{"A conformance suite for FP8 and ragged GPU kernels", "kcts"};
  Options options_;
  std::map<std::string, int (*)(const Options&)> commands_;
};

/// Or the first files to be opened would take their places, and get what is printed. Writing to
/// the stand-in for standard output fails, as it should.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// A command has not succeeded if some of what it printed was lost.
int after_flushing(int status) {
  errno = 0;
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  // If it was an earlier flush that failed, this may ask for the cause again.
  const bool has_cause = errno != 0 || write(STDOUT_FILENO, "", 0) < 0;
  std::fprintf(stderr, "kcts: cannot write to standard output: %s\n",
               has_cause ? std::strerror(errno) : "some of it was lost");
  return status == kConforms ? kNothingTested : status;
}

}  // namespace
}  // namespace kcts

int main(int argc, char** argv) {
  using namespace kcts;
  if (argc > 2 && argv[1] == std::string_view(kKeepCommand)) return keep(argv + 2);
  hold_closed_streams();
  return after_flushing(guarded([&] { return CommandLine().run(argc, argv); }, print_error));
}
