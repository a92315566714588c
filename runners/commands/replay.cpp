#include <filesystem>
#include <fstream>

#include "runners/commands/setup.hpp"
#include "runners/supervisor/console.hpp"
#include "runners/supervisor/line_file.hpp"
#include "runners/worker/devices.hpp"

namespace kcts {
namespace {

std::vector<Job> jobs_to_replay(const Options& options) {
  const Architectures architectures = load_architectures(options.arch_files);
  const std::string& subject = options.subject;
  std::vector<Case> cases;
  std::vector<Job> jobs;
  if (!holds_results(subject)) {
    cases = cases_named_by(subject);
  } else {
    const Run run = read_run(subject);
    // A file never chooses what code is loaded.
    if (run.header.implementation != options.implementation) {
      fmt::print("note: these results are for --impl {}\n",
                 shell_quote(excerpt(run.header.implementation)));
    }
    std::set<std::pair<std::string, std::string>> seen;
    for (const Record& record : run.records) {
      if (!is_failure(record.result.status)) continue;
      if (!seen.emplace(options.targets.empty() ? record.target : "", record.smallest()).second)
        continue;
      const Case c = Case::parse(record.smallest());
      if (options.targets.empty()) jobs.push_back({Target::parse(record.target, architectures), c});
      if (!options.targets.empty()) cases.push_back(c);
    }
  }
  if (cases.empty()) return jobs;
  for (const Target& target : targets_of(options, architectures)) {
    for (const Case& c : cases) jobs.push_back({target, c});
  }
  return jobs;
}

}  // namespace

int replay_command(const Options& options) {
  const std::vector<Job> jobs = jobs_to_replay(options);
  if (jobs.empty()) throw RunError(fmt::format("{} has no case to replay", options.subject));
  const Expectations expectations = expectations_of(options, "");
  std::map<std::string, Worker> workers;
  bool failed = false;
  bool tested = false;
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    std::string dump = options.dump;
    if (!dump.empty()) {
      if (jobs.size() > 1) dump = std::filesystem::path(dump) / std::to_string(i);
      make_folder(dump);
      // It would pass for this run's, if this one ends with no outputs.
      std::filesystem::remove(std::filesystem::path(dump) / "actual.safetensors");
    }
    Worker& worker =
        workers.try_emplace(job.target.text(), worker_setup(options), job.target).first->second;
    Result result =
        worker.run(job.c, {.threads = available_cores(), .explain = true, .dump = dump});
    expectations.apply(job, result);
    fmt::print("{}", describe(job, result, job.c.text()));
    if (is_failure(result.status))
      fmt::print("  the case spans {} elements\n", Problem(job.c).elements());
    if (!dump.empty() && !result.script.empty())
      std::ofstream(std::filesystem::path(dump) / "reproduce.py") << result.script;
    if (!dump.empty()) fmt::print("  tensors are in {}\n", dump);
    std::fflush(stdout);
    failed |= is_failure(result.status) || result.status == Status::xpass;
    tested |= result.status == Status::pass;
  }
  return failed ? kDoesNotConform : tested ? kConforms : kNothingTested;
}

}  // namespace kcts
