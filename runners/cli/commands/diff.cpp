// `kcts diff`: what changed from one run to another.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runners/cli/commands/commands.hpp"
#include "runners/results/reader.hpp"
#include "runners/results/summary.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr size_t kMostShown = 3;

struct DiffOptions {
  std::vector<std::string> results;

  void declare(OptionList& list) {
    Option& option = list.texts("results", results, "Two folders, or results.jsonl files");
    option.is_required = true;
    option.takes = Option::Takes::two;
  }
};

std::string outcome_of(const Result& result) {
  std::vector<std::string> kinds;
  for (const Finding& finding : result.findings) kinds.emplace_back(name_of(finding.kind));
  kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
  const std::string status(name_of(result.status));
  return kinds.empty() ? status : fmt::format("{} ({})", status, join(kinds, ", "));
}

/// Whether a problem is one that the case had before.
bool is_old(const Result& problem, const Result* old) {
  return old != nullptr && old->status == problem.status &&
         std::ranges::all_of(problem.findings, [&](const Finding& f) { return old->has(f.kind); });
}

struct Side {
  const Run& run;
  const Summary& summary;
  std::string target;  // empty if the other side's has no partner
};

class Comparison {
 public:
  void compare(const Side& before, const Side& after) {
    introduce(before, after);
    std::map<std::string_view, const Record*> earlier;
    for (const Record& record : before.run.records) {
      if (record.target == before.target) earlier[record.case_text] = &record;
    }
    std::map<std::string, std::vector<const Record*>> changes;
    std::map<std::string, std::pair<double, double>> shares;  // over the cases that both ran
    size_t common = 0;
    size_t fresh = 0;
    size_t unjudged = 0;
    for (const Record& record : after.run.records) {
      if (record.target != after.target) continue;
      const auto found = earlier.find(record.case_text);
      const Result* old = found == earlier.end() ? nullptr : &found->second->result;
      const Status status = record.result.status;
      ++(old == nullptr ? fresh : common);
      const bool is_problem = is_failure(status) || status == Status::xpass;
      const bool has_changed =
          old == nullptr ? is_problem : outcome_of(*old) != outcome_of(record.result);
      if (!is_problem || !is_old(record.result, old)) counts_.add(record.result);
      if (has_changed) {
        changes[fmt::format("{}: {} -> {}", record.op(),
                            old == nullptr ? "not run" : outcome_of(*old),
                            outcome_of(record.result))]
            .push_back(&record);
      }
      if (old == nullptr) continue;
      unjudged += has_run(old->status) && !has_run(status) ? 1 : 0;
      if (old->status != Status::pass || status != Status::pass) continue;
      auto& [was, is] = shares[record.op()];
      was = std::max(was, old->bound_share);
      is = std::max(is, record.result.bound_share);
    }
    for (const auto& [change, records] : changes) show_change(change, records, after.summary);
    for (const auto& [op, share] : shares) {
      show(op + ", share of the bound", fmt::format("{:.0f}%", std::ceil(100 * share.first)),
           fmt::format("{:.0f}%", std::ceil(100 * share.second)));
    }
    fmt::print("  {} cases are in both{}; {} only in the first, and {} only in the second\n",
               common, changes.empty() && common > 0 ? ", with the same verdicts" : "",
               earlier.size() - std::min(common, earlier.size()), fresh);
    compared_ += common;
    // Another kind of chip may have good reason to decline a case, such as a narrower wave.
    if (unjudged > 0 &&
        before.run.header.target(before.target).arch == after.run.header.target(after.target).arch)
      lost_.push_back(fmt::format("{} cases on {}", unjudged, after.target));
    const RunHeader& was = before.run.header;
    const RunHeader& is = after.run.header;
    if (earlier.size() > common && fresh == 0 && common > 0 &&
        (was.left_out != is.left_out || was.shard != is.shard))
      lost_.push_back(
          fmt::format("{} cases that were left out on {}", earlier.size() - common, after.target));
    find_lost_ops(before, after);
  }

  static void show(const std::string& what, const std::string& before, const std::string& after) {
    if (before != after) fmt::print("  {}: {} -> {}\n", what, before, after);
  }

  /// The second run's own verdict, but for the failures that the first had too.
  [[nodiscard]] ExitStatus finish(const Summary& before, const Summary& after) const {
    Circumstances circumstances = after.circumstances();
    circumstances.stale = std::ranges::count_if(after.header.stale, [&](const std::string& entry) {
      return std::ranges::count(before.header.stale, entry) == 0;
    });
    if (!before.shortfall().empty())
      circumstances.missing.emplace_back("the first run is incomplete");
    if (compared_ == 0) circumstances.missing.emplace_back("the runs share no case");
    add_list(circumstances.missing, "tested only in the first", lost_, 8);
    circumstances.remarks.emplace_back("failures that both runs have are not counted");
    const Verdict verdict = conclude(counts_, circumstances);
    fmt::print("\nAgainst the first: {}\n", verdict.text);
    return verdict.status;
  }

 private:
  static void introduce(const Side& before, const Side& after) {
    if (before.target.empty() || after.target.empty()) {
      const Side& only = before.target.empty() ? after : before;
      return fmt::print("\n{} is only in the {}\n", only.summary.label(only.target),
                        &only == &before ? "first" : "second");
    }
    fmt::print("\n{} -> {}\n", before.summary.label(before.target),
               after.summary.label(after.target));
    const RunTarget& was = before.run.header.target(before.target);
    const RunTarget& is = after.run.header.target(after.target);
    show("device", was.device, is.device);
    show("driver", was.driver, is.driver);
    show("kernel driver", was.software.kernel_driver, is.software.kernel_driver);
    show("firmware", was.software.firmware, is.software.firmware);
    show("compiler", was.software.compiler, is.software.compiler);
    show("flags", was.software.flags, is.software.flags);
  }

  void find_lost_ops(const Side& before, const Side& after) {
    const auto is_judged = [](const Summary::Row& row) {
      return row.counts.is_tested() || row.counts.problems() > 0;
    };
    for (const auto& [key, row] : before.summary.rows) {
      const auto now = after.summary.rows.find({key.first, after.target});
      if (key.second == before.target && is_judged(row) &&
          (now == after.summary.rows.end() || !is_judged(now->second)))
        lost_.push_back(key.first + " on " + key.second);
    }
  }

  static void show_change(const std::string& change, const std::vector<const Record*>& records,
                          const Summary& after) {
    fmt::print("  {}, {} cases\n", change, records.size());
    std::set<std::string> shown;
    for (const Record* record : records) {
      if (shown.size() < kMostShown && shown.insert(record->smallest()).second)
        fmt::print("    {}\n", after.replay_line(*record));
    }
  }

  Counts counts_;
  std::vector<std::string> lost_;
  size_t compared_ = 0;
};

ExitStatus diff(const DiffOptions& options) {
  const Run before = read_run(options.results.at(0));
  const Run after = read_run(options.results.at(1));
  const Summary was(before);
  const Summary is(after);
  fmt::print("first:  {}\nsecond: {}\n", was.verdict().text, is.verdict().text);
  Comparison::show("build", before.header.build, after.header.build);
  Comparison::show("commit", before.header.commit, after.header.commit);

  // Targets pair up by name. Those that are left pair up in order, as with two vendors' GPUs.
  std::vector<std::string> left;
  std::vector<std::string> right;
  for (const RunTarget& target : before.header.targets) left.push_back(target.target);
  Comparison comparison;
  for (const RunTarget& target : after.header.targets) {
    if (std::erase(left, target.target) == 0) {
      right.push_back(target.target);
    } else {
      comparison.compare({before, was, target.target}, {after, is, target.target});
    }
  }
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  for (size_t i = 0; i < left.size(); ++i)
    comparison.compare({before, was, left[i]}, {after, is, right[i]});
  return comparison.finish(was, is);
}

}  // namespace

Command diff_command() {
  return make_command("diff", "Show what changed from one run to another", diff);
}

}  // namespace kcts
