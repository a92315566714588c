#include <unistd.h>

#include <csignal>
#include <mutex>

#include "runners/commands/run_plan.hpp"
#include "runners/commands/setup.hpp"
#include "runners/supervisor/console.hpp"
#include "runners/supervisor/results_file.hpp"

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

}  // namespace

int run_command(const Options& options) {
  require(!options.resume || !options.out.empty(),
          "--resume needs --out, the folder of the run to go on with");
  exit_when_interrupted();
  const auto deadline = options.budget > 0 ? Clock::now() + std::chrono::seconds(options.budget)
                                           : Clock::time_point::max();
  const WorkerSetup setup = worker_setup(options);
  const Expectations expectations = expectations_of(options, options.tier);
  RunPlan plan = plan_run(options, expectations);
  Summary summary(plan.header);
  std::optional<ResultsFolder> results;
  if (!options.out.empty()) {
    std::set<int64_t> done;
    for (const Record& record :
         results.emplace(options.out, plan.header, options.resume).take_earlier()) {
      summary.add(record, Case::parse(record.case_text));
      done.insert(record.index);
    }
    std::erase_if(plan.jobs, [&](const Job& job) { return done.contains(job.index); });
    if (!done.empty()) plan.greeting += fmt::format("Resuming after {} cases.\n", done.size());
  }

  Console console(summary, plan.jobs);
  console.print(plan.greeting);
  console.print_problems();
  std::mutex recording;
  const auto record = [&](const Job& job, const Result& result) {
    const std::scoped_lock lock(recording);
    const Record done{job.c.text(), job.target.text(), job.index, result};
    if (results) results->append(done);
    summary.add(done, job.c);
    console.show(job, result);
  };
  // A result is kept the moment that it is final. A failure is final once it has been shrunk, which
  // happens in the order of the plan so that it is the same in every run.
  const auto keep_if_final = [&](const Job& job, Result& result) {
    expectations.apply(job, result);
    if (!is_failure(result.status)) record(job, result);
  };
  Triage triage(setup, expectations, deadline, std::chrono::seconds(options.shrink_time));
  run_jobs(setup, plan.jobs, {options.jobs, [&] { return Clock::now() < deadline; }, keep_if_final},
           [&](const Job& job, Result& result) {
             if (!is_failure(result.status)) return true;
             if (const auto diagnosis = triage.examine(job, result))
               console.print("\n" + describe(*diagnosis, job.target, setup) + "\n");
             record(job, result);
             return !options.fail_fast;
           });
  if (results) results->finish(summary);
  if (!summary.shortfall().empty() && Clock::now() >= deadline) {
    console.print(fmt::format("\nThe budget of {} s ran out.\n", options.budget));
  }
  console.conclude();
  return summary.status();
}

}  // namespace kcts
