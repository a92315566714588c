#include <unistd.h>

#include <csignal>
#include <mutex>
#include <utility>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/commands/run_plan.hpp"
#include "runners/cli/commands/run_skipped.hpp"
#include "runners/cli/conclusion.hpp"
#include "runners/cli/console.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/parts.hpp"
#include "runners/cli/files/results_folder.hpp"
#include "runners/cli/files/running_cases.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/primitives.hpp"
#include "runners/engine/supervisor/causes.hpp"
#include "runners/engine/supervisor/failed_primitives.hpp"
#include "runners/engine/supervisor/repeater.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/implementation.hpp"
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
        repeater_(expectations_, options.repeat),
        shrinker_(setup_, expectations_, std::chrono::seconds(options.selection.shrink_time),
                  deadline_) {}

  const Summary& run() {
    std::vector<Record> unshrunk = begin();
    // What was running when the machine went down may do it again, so the rest comes first.
    if (!was_interrupted()) shrink_all(std::exchange(unshrunk, {}));
    std::map<size_t, Job> suspects;
    run_lanes(plan_.lanes(deadline_,
                          [&](const Job& job) {
                            if (job.index < std::ssize(done_) && done_[job.index]) return false;
                            const std::optional<size_t> place = place_among_suspects(job);
                            if (place) suspects.emplace(*place, job);
                            return !place;
                          }),
              options_.selection.jobs);
    const auto next_suspect = [&]() -> std::optional<Job> {
      if (suspects.empty() || plan_.is_stopped() || Clock::now() >= deadline_) return std::nullopt;
      return suspects.extract(suspects.begin()).mapped();
    };
    if (!suspects.empty()) run_lanes({{false, next_suspect}}, 1);
    shrink_all(unshrunk);
    shrink_remaining_causes();
    if (running_ && summary_.shortfall().empty()) {
      for (const std::string& line : running_->earlier()) running_->remove(line);
    }
    if (plan_.is_exhausted() && suspects.empty() && Clock::now() < deadline_ &&
        !summary_.header.planned)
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
      results_->begin(summary_.header, [&](const Record& record) {
        summary_.add(record);
        edges_.add(record);
        require(record.index >= 0 && record.index < plan_.indices(),
                "cannot resume: {} is not in this run", record.case_text);
        done_.resize(plan_.indices());
        done_[record.index] = true;
        if (is_failure(record.result.status) && triage_.admit(record))
          first_failures.push_back(record);
      });
      running_ = std::make_unique<RunningCases>(results_->folder(), options_.resume);
    }
    console_.introduce();
    if (!done_.empty())
      console_.print_progress(fmt::format("Resuming after {} cases.", summary_.total.counts.all()));
    if (was_interrupted()) {
      console_.print(
          fmt::format("These cases were running when the run stopped, and now come last. "
                      "--skip CASE leaves one out.\n  {}\n",
                      join(running_->earlier(), "\n  ")));
    }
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

  [[nodiscard]] bool was_interrupted() const { return running_ && !running_->earlier().empty(); }

  [[nodiscard]] std::optional<size_t> place_among_suspects(const Job& job) const {
    if (!was_interrupted()) return std::nullopt;
    const std::string start = replay_line(job, {}) + " ";  // its options may have changed
    const std::vector<std::string>& lines = running_->earlier();
    const auto found = std::ranges::find_if(
        lines, [&](const std::string& line) { return (line + " ").starts_with(start); });
    return found == lines.end() ? std::nullopt : std::optional<size_t>(found - lines.begin());
  }

  void run_lanes(const std::vector<Lane>& lanes, int64_t workers) {
    run_jobs(setup_, lanes,
             {static_cast<int>(workers),
              [&](const Job& job, Result& result) { return keep(job, result); },
              std::exchange(plan_.workers, {}),
              [&](const Job& job, const Trial& trial) { return test(job, trial); }},
             [&](const Job& job, const Result& failure) {
               return shrink_if_wanted(job, failure), true;
             });
  }

  /// Gives the line that stands for the job in running.txt.
  std::string note_start(const Job& job) {
    if (!running_) return "";
    std::string line = replay_line(job, setup_);
    running_->add(line, !job.target.is_emulated());
    return line;
  }

  void note_end(const std::string& line) {
    if (running_) running_->remove(line);
  }

  Result test(const Job& job, const Trial& trial) {
    if (plan_.skips(job)) return Result::of(Status::skipped, "--skip names it");
    const std::string line = note_start(job);
    Result result = repeater_.test(job, trial);
    note_end(line);
    return result;
  }

  /// Saves a result the moment that there is one. True for a failure that may be worth shrinking.
  bool keep(const Job& job, Result& result) {
    // The budget may have cut short a call that was only compiling, so it counts as not run.
    if (result.status == Status::timeout && Clock::now() >= deadline_) return false;
    if (has_correct_kernels(options_.implementation.name()))
      name_primitives(job.c, plan_.traits_on(job.target), result);
    remove_home(result);
    result.saved_for = plan_.reason_for(job);
    Record record = record_of(job, result);
    const std::scoped_lock lock(recording_);
    const bool fails = is_failure(result.status);
    const bool is_first = fails && !triage_.has_seen_like(record);
    const bool is_wanted = fails && triage_.admit(record);
    if (fails) triage_.annotate(record);
    if (results_ != nullptr) results_->append(record);
    summary_.add(record);
    edges_.add(record, job.c);
    if (is_first) console_.announce(job, result);
    console_.show_progress(job);
    if (fails && options_.fail_fast) plan_.stop();
    return is_wanted;
  }

  [[nodiscard]] Job job_of(const Record& record) const {
    return {Target::parse(record.target, options_.targets.architectures()),
            Case::parse(record.case_text), record.index, record.asked};
  }

  void shrink_all(const std::vector<Record>& failures) {
    for (const Record& failure : failures) {
      if (const Job job = job_of(failure); !plan_.skips(job)) shrink_if_wanted(job, failure.result);
    }
  }

  /// An op's first failures may all have come from one of its bugs.
  void shrink_remaining_causes() {
    if (options_.fail_fast || options_.selection.shrink_time == 0 || Clock::now() >= deadline_)
      return;
    for (const Reported reported = with_causes({&summary_, 1});
         const Cause& cause : reported.causes) {
      const Record& example = cause.parts.front().smallest;
      if (cause.is_stale() || !example.result.shrunk_findings.empty()) continue;
      if (const Job job = job_of(example); !plan_.skips(job)) shrink(job, example.result);
    }
  }

  void shrink_if_wanted(const Job& job, const Result& failure) {
    const Record record = record_of(job, failure);
    std::unique_lock lock(recording_);
    if (!triage_.wants(record) || (options_.fail_fast && std::exchange(has_shrunk_, true))) return;
    // The primitive's own test is the better example.
    if (FailedPrimitives({&summary_, 1}).to_blame_for(record) != failure.primitive) return;
    lock.unlock();
    shrink(job, failure);
  }

  void shrink(const Job& job, const Result& failure) {
    std::string trying;
    shrinker_.on_trying = [&](const Job& next) {
      note_end(trying);
      trying = note_start(next);
    };
    const Record record = record_of(job, shrinker_.with_smallest(job, failure));
    note_end(trying);
    const std::scoped_lock lock(recording_);
    triage_.learn(record);
    summary_.amend(record);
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
  Repeater repeater_;
  Shrinker shrinker_;
  std::unique_ptr<RunningCases> running_;  // null if no results are kept
  std::vector<bool> done_;                 // by index, in the run that is resumed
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
  ResultsFolder* const folder = results ? &*results : nullptr;
  try {
    if (const std::optional<RunHeader> skipped = skip_if_absent(options, folder)) {
      if (is_part) join_parts(options.out, *skipped);
      return kSkipped;
    }
    std::unique_ptr<Runner> runner;
    knowing_ops_of(worker_setup(options.targets, options.implementation), options.targets.names,
                   [&] { runner = std::make_unique<Runner>(options, folder, start); });
    const Summary& summary = runner->run();
    if (is_part) join_parts(options.out, summary.header);
    return summary.verdict().status;
  } catch (const std::exception&) {
    if (is_part) join_parts_after_error(options.out, subject);
    throw;
  }
}

}  // namespace

Command run_command() { return make_command("run", "Run a tier of cases", run); }

}  // namespace kcts
