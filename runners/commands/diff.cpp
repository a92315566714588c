// `kcts diff`: what changed from one run to another.
#include <algorithm>

#include "runners/commands/commands.hpp"
#include "runners/reports/summary.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

constexpr size_t kMostShown = 3;

std::string outcome_of(const Result& result) {
  const std::string status(name_of(result.status));
  return result.findings.empty()
             ? status
             : fmt::format("{} ({})", status, name_of(result.findings.front().kind));
}

struct Side {
  const Run& run;
  const Summary& summary;
  const RunTarget& target;
};

class Comparison {
 public:
  void compare(const Side& before, const Side& after) {
    fmt::print("\n{} -> {}\n", before.target.label(), after.target.label());
    show("device", before.target.device, after.target.device);
    show("driver", before.target.driver, after.target.driver);
    std::map<std::string_view, const Record*> earlier;
    for (const Record& record : before.run.records) {
      if (record.target == before.target.target) earlier[record.case_text] = &record;
    }
    std::map<std::string, std::vector<const Record*>> changes;
    std::map<std::string, std::pair<double, double>> shares;  // over the cases that both ran
    size_t common = 0;
    size_t fresh = 0;
    for (const Record& record : after.run.records) {
      if (record.target != after.target.target) continue;
      const auto found = earlier.find(record.case_text);
      const Result* old = found == earlier.end() ? nullptr : &found->second->result;
      ++(old == nullptr ? fresh : common);
      const bool fails = is_failure(record.result.status);
      if (old == nullptr ? fails : outcome_of(*old) != outcome_of(record.result)) {
        changes[fmt::format("{}: {} -> {}", record.op(),
                            old == nullptr ? "not run" : outcome_of(*old),
                            outcome_of(record.result))]
            .push_back(&record);
        regressed_ |= fails;
      }
      if (old == nullptr || old->status != Status::pass || record.result.status != Status::pass)
        continue;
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
  }

  static void show(const std::string& what, const std::string& before, const std::string& after) {
    if (before != after) fmt::print("  {}: {} -> {}\n", what, before, after);
  }

  [[nodiscard]] ExitStatus status(bool whole) const {
    return regressed_ ? kDoesNotConform : compared_ > 0 && whole ? kConforms : kNothingTested;
  }

 private:
  static void show_change(const std::string& change, const std::vector<const Record*>& records,
                          const Summary& after) {
    fmt::print("  {}, {} cases\n", change, records.size());
    std::set<std::string> shown;
    for (const Record* record : records) {
      if (shown.size() < kMostShown && shown.insert(record->smallest()).second)
        fmt::print("    {}\n", after.replay_line(*record));
    }
  }

  bool regressed_ = false;
  size_t compared_ = 0;
};

}  // namespace

int diff_command(const Options& options) {
  const Run before = read_run(options.subjects.at(0));
  const Run after = read_run(options.subjects.at(1));
  const Summary was(before);
  const Summary is(after);
  fmt::print("first:  {}: {}\nsecond: {}: {}\n", was.title(), was.verdict(), is.title(),
             is.verdict());
  Comparison::show("build", before.header.build, after.header.build);

  // Targets pair up by name. Those that are left pair up in order, as with two vendors' GPUs.
  std::vector<RunTarget> left = before.header.targets;
  std::vector<RunTarget> right;
  Comparison comparison;
  for (const RunTarget& target : after.header.targets) {
    if (std::erase_if(left, [&](const RunTarget& t) { return t.target == target.target; }) == 0) {
      right.push_back(target);
    } else {
      comparison.compare({before, was, before.header.target(target.target)}, {after, is, target});
    }
  }
  for (size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    if (i < std::min(left.size(), right.size())) {
      comparison.compare({before, was, left[i]}, {after, is, right[i]});
    } else {
      fmt::print("\n{} is only in the {}\n", (i < left.size() ? left : right)[i].label(),
                 i < left.size() ? "first" : "second");
    }
  }
  return comparison.status(was.shortfall().empty() && is.shortfall().empty());
}

}  // namespace kcts
