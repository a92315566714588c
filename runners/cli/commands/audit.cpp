// `kcts audit`: measures the suite's power, by running the ordinary gate tier against each fault,
// or against mutants.
#include <algorithm>

#include "cases/families/problem.hpp"
#include "device/faults/catalogue.hpp"
#include "runners/cli/commands/audit_mutants.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/console.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

std::vector<Fault> chosen_faults(const AuditOptions& options) {
  const std::vector<std::string> ops = matching_ops(options.selection.ops);
  std::vector<std::string> names;
  for (const Fault& fault : faults()) names.push_back(fault.name);
  const std::vector<std::string> wanted = matching_names(names, options.faults, "fault");
  std::vector<Fault> chosen = faults();
  std::erase_if(chosen, [&](const Fault& fault) {
    return std::count(ops.begin(), ops.end(), fault.op) == 0 ||
           std::count(wanted.begin(), wanted.end(), fault.name) == 0;
  });
  require(!chosen.empty(), "no fault is in the chosen ops");
  return chosen;
}

/// The op's gate tier, with the targets taking turns.
std::vector<Job> gate_jobs(const std::string& op, const AuditOptions& options) {
  const Architectures architectures = options.targets.architectures();
  const Constraints constraints(op, constraints_of(load_implementation("portable"), op));
  std::vector<std::pair<size_t, Job>> numbered;
  for (const Target& target : options.emulated_targets()) {
    const Architecture& arch = architectures.find(target.arch);
    size_t number = 0;
    for (const Case& c : planned_cases(op, {Tier::gate, options.selection.seed}, target.capacity(),
                                       traits_of(arch), constraints)) {
      numbered.emplace_back(number++, Job{target, c});
    }
  }
  std::stable_sort(numbered.begin(), numbered.end(),
                   [](auto& a, auto& b) { return a.first < b.first; });
  std::vector<Job> jobs;
  jobs.reserve(numbered.size());
  for (const auto& entry : numbered) jobs.push_back(entry.second);
  return jobs;
}

bool is_caught(const Fault& fault, const std::vector<Job>& jobs, const AuditOptions& options) {
  const WorkerSetup correct = options.setup();
  WorkerSetup faulty = correct;
  faulty.implementation =
      (is_compiled(correct.implementation) ? "compiled:" : "faulty:") + fault.name;
  size_t started = 0;
  size_t cases = 0;
  std::optional<Result> failure;
  const auto next = [&] {
    return started < jobs.size() ? std::optional(jobs[started++]) : std::nullopt;
  };
  run_jobs(faulty, {{false, next}}, {static_cast<int>(options.selection.jobs)},
           [&](const Job&, const Result& result) {
             ++cases;
             if (is_failure(result.status)) failure = result;
             return !failure;
           });
  if (!failure) {
    fmt::print("MISSED  {}  after {} cases\n", fault.name, cases);
    return false;
  }
  const Job& job = jobs[cases - 1];
  const Expectations none;
  const Kind kind = failure->findings.front().kind;
  Shrinker shrinker(faulty, none, std::chrono::seconds(options.selection.shrink_time));
  shrinker.has_one_bug = true;
  const Shrunk shrunk = shrinker.shrink(job, *failure);
  // A case that the correct kernels fail too says nothing about the fault.
  const Job smallest{job.target, shrunk.smallest};
  const bool genuine = !is_failure(Worker(correct, job.target).run(smallest.c).status);
  fmt::print("{}  {}  by {} on {} after {} cases; shrunk to {} elements\n  {}\n",
             genuine ? "caught" : "FALSE ALARM", fault.name, name_of(kind), job.target.label(),
             cases, measure(smallest.c).elements, replay_line(smallest, faulty));
  return genuine;
}

ExitStatus audit(const AuditOptions& options) {
  if (options.mutates()) return audit_mutants(options);
  const std::string implementation = options.implementation.name();
  require(implementation == "builtin" || implementation == "compiled",
          "the faults are in --impl builtin and compiled, not in {}; --mutants N takes any",
          implementation);
  const std::vector<Fault> chosen = chosen_faults(options);
  std::map<std::string, std::vector<Job>> jobs;
  size_t caught = 0;
  for (const Fault& fault : chosen) {
    if (!jobs.contains(fault.op)) jobs[fault.op] = gate_jobs(fault.op, options);
    caught += is_caught(fault, jobs[fault.op], options) ? 1 : 0;
    std::fflush(stdout);
  }
  fmt::print("{} of {} faults caught\n", caught, chosen.size());
  return caught == chosen.size() ? kConforms : kDoesNotConform;
}

}  // namespace

Command audit_command() {
  return make_command(
      "audit", "Run the gate tier against the catalogue's faults, or against mutants", audit);
}

}  // namespace kcts
