#include "runners/cli/commands/exec_results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "runners/results/paths.hpp"
#include "runners/results/verdict.hpp"

namespace kcts {
namespace {

using Event = emu::JournalEntry::Event;

constexpr int kPytestFailure = 1;

/// A case is one word of a shell, with two colons. A template's instances share it.
std::string case_of(const char* family, std::string name) {
  name.erase(std::min(name.size(), name.find('<')));
  name.erase(0, name.rfind(':') + 1);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return fmt::format("exec:{}:name={}", family, name);
}

struct Tally {
  Result result;
  Result waived;

  /// Many processes may meet one bug.
  static void add(Result& to, const Finding& finding) {
    if (!to.has(finding.kind)) to.findings.push_back(finding);
  }

  [[nodiscard]] Result settled() const {
    Result all = result;
    all.set_warnings_apart();
    if (!all.findings.empty()) {
      settle(all);
    } else if (!waived.findings.empty()) {
      all.status = Status::xfail;
      all.findings = waived.findings;
      all.reason = waived.reason;
    } else {
      all.status = Status::addresses_only;
      all.reason = "no check fired; only the program can judge the values";
    }
    remove_home(all);
    return all;
  }
};

std::map<std::string, Tally> tallies_of(const std::vector<emu::JournalEntry>& journal,
                                        emu::Waivers& waivers, const std::string& target,
                                        const std::string& code) {
  std::set<std::string> kernels;
  std::map<std::string, Tally> tallies;
  for (const auto& [event, name, finding, test] : journal) {
    if (event == Event::host_operator) continue;
    const bool is_new_kernel = event == Event::launch && kernels.insert(name).second;
    Tally& tally = tallies[case_of(kernels.contains(name) ? "kernel" : "call", name)];
    if (is_new_kernel) {
      tally.result.kernels.push_back(name);
      tally.result.ran = code;
    }
    tally.result.approximate |= event == Event::approximation;
    if (event != Event::finding && event != Event::waived_finding) continue;
    const std::optional<std::string> reason = waivers.excuse(finding, target);
    Tally::add(reason ? tally.waived : tally.result, finding);
    if (reason) tally.waived.reason = *reason;
  }
  return tallies;
}

/// Whether pytest skipped each test that lacked something, so that its status tells of the others.
bool are_gaps_skipped(const std::vector<emu::JournalEntry>& journal) {
  return std::ranges::all_of(journal, [](const emu::JournalEntry& entry) {
    const bool is_gap = entry.event == Event::finding && entry.finding.kind == Kind::not_modelled;
    return !is_gap || !entry.test.empty();
  });
}

/// Its exit status is the one value that is judged.
Result result_of(const CommandEnd& end) {
  Result result;
  if (!end.signal.empty()) {
    result.findings = {{Kind::crash, "the command was killed by a signal: " + end.signal}};
  } else if (end.status != 0) {
    result.findings = {{Kind::error, fmt::format("the command exited with status {}", end.status)}};
  }
  result.judged = 1;
  settle(result);
  return result;
}

}  // namespace

ExecOutcome judge_exec(const RunHeader& header, const std::string& code,
                       const std::vector<emu::JournalEntry>& journal, emu::Waivers& waivers,
                       const CommandEnd& end) {
  const std::string& target = header.targets[0].target;
  ExecOutcome outcome{{"", header, {}}, end.status, {}};
  Run& run = outcome.run;
  Counts counts;
  bool has_kernel = false;
  bool is_approximate = false;
  waivers.visit(target);
  for (const auto& [text, tally] : tallies_of(journal, waivers, target, code)) {
    run.records.push_back({text, target, std::ssize(run.records), tally.settled(), true});
    counts.add(run.records.back().result);
    has_kernel |= !tally.result.kernels.empty();
    is_approximate |= tally.result.approximate;
  }
  outcome.remarks = run.header.stale = waivers.stale();

  Result whole = result_of(end);
  if (!end.signal.empty()) outcome.remarks.push_back(whole.findings[0].evidence);
  const bool has_failed = counts.problems() > 0 || !run.header.stale.empty();
  const bool has_failed_test = end.status == kPytestFailure && are_gaps_skipped(journal);
  if (counts.of(Status::not_modelled) > 0 && !has_failed_test) {
    whole = Result::of(Status::not_modelled, "the command reached something that is not modelled");
  } else if (!has_kernel) {
    whole = Result::of(Status::unsupported, "no kernel ran on " + target);
    if (end.status != 0)
      whole.reason += fmt::format(", and the command's status was {}", end.status);
    if (!has_failed) outcome.remarks.push_back(whole.reason);
  }
  if (!has_run(whole.status)) outcome.status = kNothingTested;
  if (has_failed) outcome.status = kDoesNotConform;
  whole.ran = has_kernel ? code : "";
  whole.approximate = is_approximate;
  whole.seconds = end.seconds;
  run.records.push_back(
      {case_of("command", header.implementation), target, std::ssize(run.records), whole, true});
  run.header.planned = std::ssize(run.records);
  return outcome;
}

}  // namespace kcts
