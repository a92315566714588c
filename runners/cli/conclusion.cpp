#include "runners/cli/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runners/cli/cause_list.hpp"
#include "runners/cli/console.hpp"
#include "runners/engine/supervisor/causes.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Lines = std::vector<std::string>;

std::string table(const Summary& run) {
  size_t op_width = 2;
  size_t target_width = 6;
  for (const auto& [key, row] : run.rows) {
    op_width = std::max(op_width, key.first.size());
    target_width = std::max(target_width, run.label(key.second).size());
  }
  const auto line = [&](const Lines& cells) {
    return fmt::format("{:{}}  {:{}}  {:>7}  {:>5}  {}\n", cells[0], op_width, cells[1],
                       target_width, cells[2], cells[3], cells[4]);
  };
  std::string text = "\n" + line({"op", "target", "edges", "bound", "cases"});
  for (const auto& [key, row] : run.rows) {
    text += line(
        {key.first, run.label(key.second), row.edges_text(), row.bound_text(), row.counts.text()});
  }
  if (run.total.conservative)
    text += "* a conservative bound: no source gives this architecture's accumulator\n";
  if (run.total.counts.sampled() > 0)
    text += "Sampled cases ran only some blocks, and claim nothing about the rest.\n";
  return text;
}

/// The first few reasons of each op and target.
std::string reasons_for_not_running(const Summary& run) {
  constexpr size_t kMostReasons = 3;
  std::string text;
  for (const auto& [key, row] : run.rows) {
    for (const Status status : {Status::unsupported, Status::not_modelled}) {
      size_t shown = 0;
      for (const auto& reason : row.reasons_for(status)) {
        if (++shown > kMostReasons) break;
        text += fmt::format("{}: {} on {}: {}\n", name_of(status), key.first, run.label(key.second),
                            reason.first);
      }
    }
  }
  return text;
}

std::string warnings(const Summary& run) {
  std::string text;
  for (const auto& [key, row] : run.rows) {
    if (row.warnings.empty()) continue;
    text += fmt::format("WARNING  {} on {}\n{}", key.first, run.label(key.second),
                        indented(row.warnings));
  }
  return text;
}

std::string unreached_edges(const Summary& run) {
  std::map<std::string, std::set<std::string>> by_op;
  for (const auto& [key, row] : run.rows) {
    for (const std::string& edge : row.unreached) by_op[key.first].insert(edge);
  }
  const bool aims_at_all =
      !run.header.tier.ends_with("smoke") && run.header.shard == "0/1" && run.shortfall().empty();
  std::string text = by_op.empty() ? "" : "\nEdges never reached:\n";
  for (const auto& [op, names] : by_op) {
    Lines shown(names.begin(), names.end());
    if (!aims_at_all && shown.size() > 4) {
      shown.resize(4);
      shown.back() = fmt::format("and {} more", names.size() - 3);
    }
    text += fmt::format("  {}: {}\n", op, join(shown, "; "));
  }
  return text;
}

/// Sums up the notes that only --verbose shows.
void add_gaps(Lines& limits, const Summary& run) {
  std::map<std::string, size_t> not_run;
  size_t edges = 0;
  size_t unreached = 0;
  for (const auto& [key, row] : run.rows) {
    if (row.counts.ran() < row.counts.tried() && !row.tests_primitives)
      not_run[key.first] += row.counts.tried() - row.counts.ran();
    edges += row.edges;
    unreached += row.unreached.size();
  }
  Lines ops;
  for (const auto& [op, count] : not_run) ops.push_back(fmt::format("{} of {}", count, op));
  add_list(limits, "cases that were unsupported or not modelled", ops, ops.size());
  if (run.total.conservative)
    limits.emplace_back("some tolerances are conservative, as no source gives the accumulator");
  if (unreached > 0)
    limits.push_back(fmt::format("edge cases that were never reached: {} of {}", unreached, edges));
}

/// Keeps a few lines, and the first items of each line's list.
void shorten(Lines& limits, size_t most) {
  constexpr size_t kWidth = 110;
  if (limits.size() > most) {
    const size_t more = limits.size() - (most - 1);
    limits.resize(most);
    limits.back() = fmt::format("and {} more", more);
  }
  for (std::string& line : limits) {
    if (line.size() <= kWidth || line.starts_with("not modelled: ")) continue;
    const size_t end = std::min(line.rfind(", ", kWidth), line.find(", ", kWidth));
    if (end != std::string::npos) line.replace(end, std::string::npos, ", ...");
  }
}

std::string targets_text(const Summary& run) {
  Lines labels;
  size_t emulated = 0;
  for (const RunTarget& target : run.header.targets) {
    labels.push_back(run.label(target.target));
    emulated += target.emulated && !run.is_on_host(target.target) ? 1 : 0;
  }
  if (labels.size() <= 2) return join(labels, ", ");
  return fmt::format("{} targets{}", labels.size(),
                     emulated > 0 ? fmt::format(" ({} emulated)", emulated) : "");
}

std::string where_to_read_more(const ConclusionOptions& options) {
  if (!options.folder.empty())
    return fmt::format("For a page with all the details, run: kcts report {}\n",
                       path_argument(options.folder));
  return options.verbose ? "" : "For details, add --verbose. For reports, add --out DIR.\n";
}

}  // namespace

std::string conclusion(const Summary& run, const ConclusionOptions& options) {
  // The last line keeps only what decides the verdict.
  Circumstances circumstances = run.circumstances();
  circumstances.subject.clear();
  Lines limits = std::exchange(circumstances.remarks, {});
  const Verdict verdict = conclude(run.total.counts, circumstances);
  add_gaps(limits, run);

  const std::vector<Cause> causes = with_causes({&run, 1}).causes;
  std::string text = cause_list(causes, options.verbose) + warnings(run);
  if (options.verbose) {
    text += table(run) + reasons_for_not_running(run) + unreached_edges(run);
  } else {
    shorten(limits, causes.empty() || causes.front().primitive.empty() ? 8 : 2);
    if (verdict.status == kNothingTested) text += reasons_for_not_running(run);
  }
  for (const std::string& entry : run.header.stale) text += "\nSTALE  " + entry + "\n";
  if (options.verbose || verdict.status != kConforms) text += "\n";
  if (!limits.empty()) text += "Not tested, and other limits:\n  " + join(limits, "\n  ") + "\n";
  return text + where_to_read_more(options) +
         fmt::format("{}; in {:.1f} s on {}\n", verdict.text, options.seconds, targets_text(run));
}

}  // namespace kcts
