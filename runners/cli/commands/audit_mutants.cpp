#include "runners/cli/commands/audit_mutants.hpp"

#include <atomic>

#include "runners/cli/commands/audit_listing.hpp"
#include "runners/cli/console.hpp"
#include "runners/engine/supervisor/worker_ops.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr size_t kMutantsBetweenNotes = 100;

/// The gate tier of each op that the implementation offers.
std::vector<Job> offered_gate(const AuditOptions& options, const WorkerSetup& setup,
                              const std::vector<Target>& targets) {
  const Plan plan = {Tier::gate, options.selection.seed};
  const std::vector<std::string> ops = planned_ops(plan, options.selection.ops);
  std::vector<Job> jobs;
  for (const Target& target : targets) {
    const message::Opened opened = Worker(setup, target).opened();
    for (const auto& offer : opened.ops) case_space(offer.first);  // refuses an unknown one
    for (const std::string& op : ops) {
      if (!opened.ops.contains(op)) continue;
      for (const Case& c : planned_cases(op, plan, target.capacity(), opened.traits,
                                         Constraints(op, opened.ops.at(op)))) {
        jobs.push_back({target, c});
      }
    }
  }
  return jobs;
}

std::vector<Mutant> chosen_mutants(const AuditOptions& options, const Reach& reach) {
  const std::vector<Mutant> possible = possible_mutants(reach);
  if (options.named_mutants.empty())
    return draw_mutants(possible, options.mutants, options.selection.seed);
  std::set<std::string> unseen(options.named_mutants.begin(), options.named_mutants.end());
  const std::set<std::string> wanted = unseen;
  std::vector<Mutant> named;
  for (const Mutant& mutant : possible) {
    if (!wanted.contains(mutant.name())) continue;
    named.push_back(mutant);
    unseen.erase(mutant.name());
  }
  require(unseen.empty(),
          "no case reaches a mutant called {}; a name holds only for one build of a kernel, and "
          "needs its --op and --target",
          excerpt(join({unseen.begin(), unseen.end()}, " or ")));
  return named;
}

}  // namespace

ExitStatus audit_mutants(const AuditOptions& options) {
  require(options.faults.empty(), "--fault and mutants are two audits; give only one");
  require(options.mutants == 0 || options.named_mutants.empty(),
          "--mutants draws mutants, and --mutant names them; give only one");
  const std::vector<Target> targets = options.emulated_targets();
  WorkerSetup setup = options.setup();
  // Only Python compiles as it goes, and a mutant that hangs should cost no more than its timeout.
  if (!is_python(setup.implementation) && !setup.warm_up) setup.warm_up = 0;
  std::vector<Job> jobs;
  knowing_ops_of(setup, {targets[0].text()}, [&] { jobs = offered_gate(options, setup, targets); });

  fmt::print(stderr, "Finding the instructions that {} cases execute.\n", jobs.size());
  Crew crew(setup, static_cast<int>(options.selection.jobs));
  const Reach reach(crew, std::move(jobs));
  print_left_out(reach, setup);
  const std::vector<Mutant> mutants = chosen_mutants(options, reach);
  if (mutants.empty()) {
    throw RunError(fmt::format("no case that passes runs a kernel of {} that can be mutated",
                               setup.implementation));
  }

  fmt::print(stderr, "Trying {} mutants.\n", mutants.size());
  std::vector<TriedMutant> tried(mutants.size());
  std::atomic<size_t> done = 0;
  crew.share(mutants.size(), [&](Crew::Hand& hand, size_t i) {
    tried[i] = {mutants[i], try_mutant(hand, reach, mutants[i])};
    if (const size_t count = ++done; count % kMutantsBetweenNotes == 0)
      fmt::print(stderr, "Tried {} of {}.\n", count, mutants.size());
  });

  print_mutants(tried, reach, options.verbose);
  // The suite's module has every op's kernels, and those of the basics tier.
  if (options.named_mutants.empty())
    print_not_reached(reach, !has_suite_kernels(setup.implementation));
  print_counts(tried, options.mutants);
  return kConforms;
}

}  // namespace kcts
