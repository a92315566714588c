#include <unistd.h>

#include <csignal>
#include <mutex>
#include <utility>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/run_plan.hpp"
#include "runners/cli/conclusion.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/parts.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/results/paths.hpp"

namespace kcts {
namespace {

using Clock = std::chrono::steady_clock;

/// Every finished result is on disk already, and workers die with their supervisor.
void exit_when_interrupted() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int) {
      constexpr char kMessage[] =
          "\nINCOMPLETE: interrupted. A run with --out goes on with --resume.\n";
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
      _exit(kNothingTested);
    });
    if (before == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk
}

WorkerSetup prepared_setup(const RunOptions& options, Clock::time_point deadline) {
  WorkerSetup setup = worker_setup(options.targets, options.implementation);
  setup.deadline = deadline;
  learn_ops_of(setup);
  return setup;
}

class Runner {
 public:
  Runner(const RunOptions& options, ResultsFolder* results, Clock::time_point start)
      : options_(options),
        results_(results),
        start_(start),
        deadline_(after(1)),
        setup_(prepared_setup(options, deadline_)),
        expectations_(options.implementation.expectations(options.targets, options.tier_name())),
        plan_(options, setup_, expectations_, after(0.25)),
        summary_(plan_.header),
        console_(summary_),
        shrinker_(setup_, expectations_, std::chrono::seconds(options.selection.shrink_time),
                  deadline_) {}

  const Summary& run() {
    const std::vector<Record> unshrunk = begin();
    for (const Record& failure : unshrunk) {
      shrink({Target::parse(failure.target, options_.targets.architectures()),
              Case::parse(failure.case_text), failure.index, failure.asked},
             failure.result);
    }
    run_jobs(setup_, plan_.lanes(deadline_, done_),
             {static_cast<int>(options_.selection.jobs),
              [&](const Job& job, Result& result) { return keep(job, result); },
              std::move(plan_.workers)},
             [&](const Job& job, const Result& failure) { return shrink(job, failure), true; });
    if (plan_.is_exhausted() && Clock::now() < deadline_ && !summary_.header.planned)
      summary_.header.planned = static_cast<int64_t>(summary_.total.counts.all());
    if (results_ != nullptr) results_->finish(summary_.header);
    if (!summary_.shortfall().empty() && Clock::now() >= deadline_)
      console_.print(fmt::format("\nThe budget of {} s ran out.\n", options_.budget));
    edges_.report_in(summary_);
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    console_.print(conclusion(summary_, {options_.verbose, elapsed.count(), options_.out}));
    return summary_;
  }

 private:
  [[nodiscard]] Clock::time_point after(double share_of_budget) const {
    if (options_.budget <= 0) return Clock::time_point::max();
    return start_ + std::chrono::duration_cast<Clock::duration>(
                        std::chrono::duration<double>(share_of_budget * options_.budget));
  }

  static Record record_of(const Job& job, const Result& result) {
    return {job.c.text(), job.target.text(), job.index, result, job.asked};
  }

  /// Takes in what is being resumed, and gives the failures that were still to be shrunk.
  std::vector<Record> begin() {
    std::vector<Record> first_failures;
    if (results_ != nullptr) {
      results_->begin(plan_.header, [&](const Record& record) {
        summary_.add(record);
        edges_.add(record);
        require(record.index >= 0 && record.index < plan_.indices(),
                "cannot resume: {} is not in this run", record.case_text);
        done_.resize(plan_.indices());
        done_[record.index] = true;
        if (is_failure(record.result.status) && triage_.admit(record))
          first_failures.push_back(record);
      });
    }
    console_.introduce();
    if (!done_.empty())
      console_.print_progress(fmt::format("Resuming after {} cases.", summary_.total.counts.all()));
    std::ranges::sort(first_failures, {}, &Record::index);
    std::vector<Record> unshrunk;
    for (const Record& failure : first_failures) {
      if (failure.result.shrunk.empty()) {
        unshrunk.push_back(failure);
      } else {
        triage_.learn(failure);
      }
    }
    return unshrunk;
  }

  /// Saves a result the moment that there is one. True for a failure that may be worth shrinking.
  bool keep(const Job& job, Result& result) {
    // The budget may have cut short a call that was only compiling, so it counts as not run.
    if (result.status == Status::timeout && Clock::now() >= deadline_) return false;
    expectations_.apply(job, result);
    remove_home(result);
    Record record = record_of(job, result);
    const std::scoped_lock lock(recording_);
    const bool fails = is_failure(result.status);
    const bool is_first = fails && !triage_.has_seen_like(record);
    const bool is_wanted = fails && triage_.admit(record);
    if (fails) triage_.annotate(record);
    if (results_ != nullptr) results_->append(record);
    summary_.add(record);
    edges_.add(record, job.c);
    if (is_first) console_.print("\n" + describe(job, result, job.c.text()));
    console_.show(job, result);
    if (fails && options_.fail_fast) plan_.stop();
    return is_wanted;
  }

  void shrink(const Job& job, const Result& failure) {
    Record record = record_of(job, failure);
    std::unique_lock lock(recording_);
    if (!triage_.wants(record) || (options_.fail_fast && std::exchange(has_shrunk_, true))) return;
    lock.unlock();
    Result of_smallest = failure;
    const Shrunk shrunk = shrinker_.shrink(job, of_smallest);
    record.result.shrunk = shrunk.smallest.text();
    record.result.script = of_smallest.script;
    record.result.intermittent = of_smallest.intermittent;
    lock.lock();
    if (triage_.learn(record))
      console_.print("\n" + describe(job, shrunk, of_smallest, setup_) + "\n");
    if (results_ != nullptr) results_->amend(record, triage_);
  }

  const RunOptions& options_;
  ResultsFolder* results_;
  Clock::time_point start_;
  Clock::time_point deadline_;
  WorkerSetup setup_;
  Expectations expectations_;
  RunPlan plan_;
  std::mutex recording_;  // guards the results, the summary, the console and the triage
  Summary summary_;
  EdgeCoverage edges_;
  Console console_;
  Triage triage_;
  Shrinker shrinker_;
  std::vector<bool> done_;  // by index, in the run that is resumed
  bool has_shrunk_ = false;
};

ExitStatus run(const RunOptions& options) {
  const Clock::time_point start = Clock::now();
  require(!options.resume || !options.out.empty(),
          "--resume needs --out, the folder of the run to go on with");
  if (!options.out.empty()) {
    require_inputs_kept(
        {options.targets.profiles, options.implementation.files(), options.corpus_files},
        run_files(options.out));
  }
  exit_when_interrupted();
  // This comes first, so that an earlier verdict never outlives a run that cannot start.
  const bool is_part = !options.out.empty() && !options.part.empty();
  const RunHeader subject = subject_of(options);
  std::optional<ResultsFolder> results;
  if (!options.out.empty()) {
    std::optional<FolderLock> whole;
    if (is_part) whole.emplace(options.out, true);
    results.emplace(is_part ? begin_part(options.out, options.part, subject) : options.out,
                    subject);
    options.resume ? results->take_back() : results->set_aside();
  }
  Runner runner(options, results ? &*results : nullptr, start);
  const Summary& summary = runner.run();
  if (is_part) join_parts(options.out, summary.header);
  return summary.verdict().status;
}

}  // namespace

Command run_command() { return make_command("run", "Run a tier of cases", run); }

}  // namespace kcts
