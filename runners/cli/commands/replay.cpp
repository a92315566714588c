#include <algorithm>

#include "cases/tensors/given.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/replay_plan.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/dump_folder.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/files/program_file.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/cli/version.hpp"
#include "runners/engine/supervisor/repeater.hpp"
#include "runners/engine/supervisor/tensor_shrinker.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/tensors/privacy.hpp"
#include "runners/engine/tensors/tensor_case.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "runners/results/paths.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Each input's type and shape, and the values of short lists of integers.
std::string listing_of(const Case& c) {
  constexpr size_t kMostTensors = 12;
  constexpr Index kMostValues = 12;
  const Tensors inputs = call_of(c).inputs;
  std::string text;
  size_t shown = 0;
  for (const auto& [name, tensor] : inputs) {
    if (++shown > kMostTensors)
      return text + fmt::format("  and {} more tensors\n", inputs.size() - kMostTensors);
    text += fmt::format("  {} {} {}", name, name_of(tensor.dtype()), to_string(tensor.shape()));
    if (std::ranges::count(kIndexTypes, tensor.dtype()) > 0 && tensor.size() <= kMostValues) {
      for (Index i = 0; i < tensor.size(); ++i)
        text += fmt::format("{}{}", i == 0 ? " = " : ", ", tensor.integer(i));
    }
    text += "\n";
  }
  return text;
}

class Replayer {
 public:
  Replayer(const ReplayCommandOptions& options, const Replays& replays)
      : options_(options),
        replays_(replays),
        expectations_(options.implementation.expectations(options.targets, "")),
        shrinker_(replays.setup, expectations_, std::chrono::seconds(options.shrink_time)) {
    if (!options.dump.empty() && !replays.jobs.empty())
      dump_.emplace(options.dump, replays.jobs.size());
  }

  Summary run(ResultsFolder* results) {
    Summary summary(header(results != nullptr));
    if (results != nullptr) results->begin(summary.header, [](const Record&) {});
    for (const Job& job : replays_.jobs) {
      const Record record = replay(job);
      summary.add(record);
      if (results != nullptr) results->append(record);
      std::fflush(stdout);
    }
    if (dump_) dump_->commit();
    if (results != nullptr) results->finish(summary.header);
    return summary;
  }

 private:
  Worker& worker_on(const Target& target) {
    return workers_.try_emplace(target.text(), replays_.setup, target).first->second;
  }

  /// As that of a run with no tier, whose cases are all the user's own. Only one that `is_kept`
  /// says what ran them, as that takes time to learn.
  RunHeader header(bool is_kept) {
    const Architectures architectures = options_.targets.architectures();
    RunHeader header = options_.subject_header();
    header.planned = std::ssize(replays_.jobs);
    header.replay_options = replay_options(replays_.setup);
    header.without = replays_.setup.without;
    header.commit = kCommit;
    header.date = date_now();
    header.tensor_options = tensor_options(path_argument);
    Expectations::Census census(expectations_);
    uint64_t digest = expectations_.digest();
    for (const Job& job : replays_.jobs) {
      census.see(job);
      digest = stream_key(digest, job.c.text());
      if (std::ranges::count(header.targets, job.target.text(), &RunTarget::target) != 0) continue;
      RunTarget& target = header.targets.emplace_back(
          RunTarget{job.target.text(), "", "", job.target.arch, job.target.is_emulated()});
      if (!options_.targets.profiles.empty())
        target.departures = architectures.departures(job.target.arch);
      if (!is_kept) continue;
      const TargetInfo& info = worker_on(job.target).info();
      target.device = info.device;
      target.driver = info.driver;
      target.arch = info.arch;
      target.software = info.software;
      header.code = info.digest;
    }
    header.unwitnessed = census.unwitnessed();
    header.plan = fmt::format("{:016x}", digest);
    return header;
  }

  /// As often as is asked, and again if it fails. A dump is of the first run that fails, if any.
  Result test(const Job& job, bool dumps, int64_t times) {
    const std::filesystem::path folder = dumps && dump_ ? dump_->draft_of(job.index) : "";
    const bool is_slow =
        job.c.has_tensors() && job.target.is_emulated() && measure(job.c).is_large();
    if (is_slow)
      std::fputs("The emulator runs every block of real tensors, which may take a while.\n",
                 stderr);
    bool has_failed = false;
    const Trial trial = [&](const TrialOptions& how) {
      if (how.in_new_process) workers_.erase(job.target.text());
      Result seen = worker_on(job.target)
                        .run(job.c, {.threads = available_cores(),
                                     .explain = !has_failed,
                                     .dump = has_failed ? "" : folder,
                                     .with_bits = how.with_bits});
      Result waived = seen;
      expectations_.apply(job, waived);
      has_failed |= is_failure(waived.status);
      return seen;
    };
    const bool runs_once = is_slow && times == 1;
    Result result = runs_once ? trial({}) : Repeater(expectations_, times).test(job, trial);
    if (runs_once) expectations_.apply(job, result);
    if (dumps && !result.script.empty()) replace_file(folder / "reproduce.py", result.script);
    if (dumps && dump_) {
      replace_file(folder / kOptionsFile,
                   fmt::format("--target {}{}{}\n", shell_quote(job.target.text()),
                               replay_options(replays_.setup), repeat_option(result)));
      about_program_ =
          finish_program(folder, dump_->place_of(job.index), replays_.setup.implementation, result);
    }
    return result;
  }

  /// Shows the smallest case so far, and notes it in `failure`.
  void note_shrunk(const Job& job, const Result& result, const std::string& remark,
                   Result& failure) const {
    failure.shrunk = job.c.text();
    failure.shrunk_findings = result.findings;
    failure.script = result.script;
    fmt::print("\n{}{}  the case spans {} elements\n  {}{}\n", describe(job, result, remark),
               job.c.has_tensors() ? listing_of(job.c) : "", measure(job.c).elements,
               replay_line(job, replays_.setup), repeat_option(failure));
    std::fflush(stdout);
  }

  void shrink(const Job& job, Result& failure) {
    Result result = failure;
    const auto note = [&](const Shrunk& shrunk) {
      note_shrunk(
          {job.target, shrunk.smallest}, result,
          shrunk.steps == 0 ? "not shrunk" : fmt::format("shrunk in {} steps", shrunk.steps),
          failure);
      return shrunk.smallest;
    };
    if (!job.c.has_tensors()) {
      note(shrinker_.shrink(job, result));
      return;
    }
    workers_.clear();  // so that the whole tensors do not keep a GPU's memory
    TensorShrinker shrinker(replays_.setup, expectations_, job, failure,
                            std::chrono::seconds(options_.shrink_time));
    const Case cut = note(shrinker.shrink(result));
    if (const std::optional<Case> generated = shrinker.generated_alike(cut, result))
      note_shrunk({job.target, *generated}, result, "a generated case fails alike", failure);
  }

  Record replay(const Job& job) {
    Result result = test(job, dump_ && !options_.shrinks, replays_.repeat);
    result.saved_for = replays_.reasons.at(job.c.text());
    fmt::print("{}", describe(job, result, job.c.text()));
    if (is_failure(result.status)) {
      fmt::print("  the case spans {} elements\n", measure(job.c).elements);
      std::fflush(stdout);
      if (options_.shrinks) shrink(job, result);
    }
    if (dump_ && options_.shrinks) {
      test({job.target, result.shrunk.empty() ? job.c : Case::parse(result.shrunk), job.index},
           true, result.runs_to_recur());
    }
    if (dump_)
      fmt::print("  tensors are in {}\n{}", dump_->place_of(job.index).string(), about_program_);
    remove_home(result);
    return {job.c.text(), job.target.text(), job.index,
            job.c.has_tensors() && !options_.out.empty() ? without_values(result) : result, true};
  }

  const ReplayCommandOptions& options_;
  const Replays& replays_;
  Expectations expectations_;
  Shrinker shrinker_;
  std::optional<DumpFolder> dump_;
  std::string about_program_;  // of the last dump
  std::map<std::string, Worker> workers_;
};

ExitStatus replay(const ReplayCommandOptions& options) {
  require(!options.words.empty() || !options.tensors.places.empty(),
          "case is required: a case, a file of cases, results, a dump, or OP --in FILE");
  const auto require_kept = [&](const Paths& outputs, const char* option) {
    Paths subjects = options.tensors.places;
    subjects.push_back(options.subject());
    for (const std::string& path : Paths(subjects)) subjects.push_back(inputs_path(path));
    require_inputs_kept({subjects, options.targets.profiles, options.implementation.files()},
                        outputs, option);
  };
  if (!options.dump.empty()) require_kept(dump_files(options.dump), "--dump");
  // This comes first, so that an earlier verdict never outlives a replay that cannot start.
  std::optional<ResultsFolder> results;
  if (!options.out.empty()) {
    require_kept(run_files(options.out), "--out");
    results.emplace(options.out, options.subject_header()).set_aside();
  }
  std::unique_ptr<const Replays> made;
  const auto make = [&] { made = std::make_unique<const Replays>(options); };
  const WorkerSetup setup = worker_setup(options.targets, options.implementation);
  // A user's op takes no real tensors, so Python need not be loaded to refuse bad ones.
  const bool may_be_users = options.tensors.places.empty() || !is_python(setup.implementation);
  may_be_users ? knowing_ops_of(setup, options.targets.names, make) : make();
  const Replays& replays = *made;
  const std::vector<Job>& jobs = replays.jobs;
  if (jobs.empty() && replays.unknown.empty())
    throw RunError(fmt::format("{} has no case to replay", options.subject()));
  const Summary summary = Replayer(options, replays).run(results ? &*results : nullptr);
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

Command replay_command() {
  return make_command("replay", "Run saved cases or real tensors, and shrink them", replay);
}

}  // namespace kcts
