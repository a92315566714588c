#include "runners/cli/commands/audit_listing.hpp"

#include <algorithm>
#include <utility>

#include "runners/cli/console.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

std::string worded(const emu::SourceLine& line) {
  return line.line == 0 ? line.file : fmt::format("{}:{}", line.file, line.line);
}

emu::SourceLine own_line(const Mutant& mutant) {
  if (!mutant.line().empty()) return mutant.line()[0];
  return {mutant.function->map.name + ", at no known line (build with -lineinfo or -g)", 0};
}

std::string outcome_of(const Fate& fate) {
  if (fate.caught_by != nullptr) {
    return fmt::format("caught by {} after {} cases: {}", name_of(fate.failure.findings[0].kind),
                       fate.cases, fate.caught_by->c.text());
  }
  return fmt::format("survived {} cases{}", fate.cases,
                     fate.not_modelled == 0
                         ? ""
                         : fmt::format(", of which {} were not modelled", fate.not_modelled));
}

void print_mutant(const TriedMutant& tried, const Reach& reach) {
  const Mutant& mutant = tried.mutant;
  const ReachedFunction& function = *mutant.function;
  std::vector<std::string> callers;
  for (size_t i = 1; i < mutant.line().size(); ++i) callers.push_back(worded(mutant.line()[i]));
  const std::string& text = mutant.instruction().text;
  const Job& first = reach.jobs[function.jobs_at(mutant.id.instruction)[0]];
  fmt::print("  {}: {}{}\n    in {}{}\n    {}\n    --op {} --target {} --mutant {}\n",
             emu::kMutationKinds.at(static_cast<size_t>(mutant.mutation().kind)),
             text.empty() ? "" : fmt::format("in `{}`, ", text), mutant.mutation().change,
             function.map.name, callers.empty() ? "" : ", inlined at " + join(callers, ", "),
             outcome_of(tried.fate), first.c.op(), function.target.text(), mutant.name());
}

void print_by_line(const char* title, std::span<const TriedMutant> tried, const Reach& reach) {
  if (!tried.empty()) fmt::print("{}:\n", title);
  std::optional<emu::SourceLine> last;
  for (const TriedMutant& each : tried) {
    const emu::SourceLine line = own_line(each.mutant);
    if (std::exchange(last, line) != line) fmt::print("{}\n", worded(line));
    print_mutant(each, reach);
  }
  if (!tried.empty()) fmt::print("\n");
}

bool was_caught(const TriedMutant& tried) { return tried.fate.caught_by != nullptr; }

}  // namespace

void print_left_out(const Reach& reach, const WorkerSetup& setup) {
  if (reach.ran_source) {
    fmt::print(
        "Kernels that run from source have only their barriers and atomics mutated. "
        "For the other kinds, build them with nvcc or hipcc.\n\n");
  }
  if (reach.left_out.empty()) return;
  const auto& [number, result] = *reach.left_out.begin();
  fmt::print(
      "{} cases fail or are not modelled with no mutant, and are left out. The first:\n{}  {}\n\n",
      reach.left_out.size(), indented(result.findings), replay_line(reach.jobs[number], setup));
}

void print_mutants(std::vector<TriedMutant> tried, const Reach& reach, bool with_caught) {
  std::ranges::stable_sort(tried, {},
                           [](const TriedMutant& each) { return own_line(each.mutant); });
  const auto survivors = std::stable_partition(tried.begin(), tried.end(), was_caught);
  if (with_caught) print_by_line("Caught", {tried.begin(), survivors}, reach);
  print_by_line("Survivors", {survivors, tried.end()}, reach);
}

void print_not_reached(const Reach& reach, bool with_kernels) {
  std::map<std::string, std::vector<std::string>> by_file;
  for (const auto& [file, line] : reach.lines_not_reached())
    by_file[file].push_back(std::to_string(line));
  if (!by_file.empty()) fmt::print("Lines that no case reached:\n");
  for (const auto& [file, lines] : by_file) fmt::print("  {}:{}\n", file, join(lines, ", "));
  if (!by_file.empty()) fmt::print("\n");

  const std::set<std::string> kernels = reach.kernels_not_launched();
  if (!with_kernels || kernels.empty()) return;
  fmt::print("Kernels that no case launched:\n  {}\n\n",
             join({kernels.begin(), kernels.end()}, "\n  "));
}

void print_counts(const std::vector<TriedMutant>& tried, int64_t wanted) {
  for (size_t kind = 0; kind < emu::kMutationKinds.size(); ++kind) {
    size_t count = 0;
    size_t caught = 0;
    for (const TriedMutant& each : tried) {
      if (static_cast<size_t>(each.mutant.mutation().kind) != kind) continue;
      ++count;
      caught += was_caught(each) ? 1 : 0;
    }
    if (count > 0) fmt::print("{:<11}{:>5} of {}\n", emu::kMutationKinds.at(kind), caught, count);
  }
  if (std::ssize(tried) < wanted) fmt::print("The kernels have no more mutants than these.\n");
  fmt::print("{} of {} mutants caught\n", std::ranges::count_if(tried, was_caught), tried.size());
}

}  // namespace kcts
