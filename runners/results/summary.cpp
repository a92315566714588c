#include "runners/results/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "runners/results/symptoms.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

void add_sample(Summary::Samples& samples, const Record& record) {
  constexpr size_t kMostSamples = 300;
  if (samples.size() == kMostSamples && record.index > samples.rbegin()->first.first) return;
  samples.insert_or_assign({record.index, record.case_text}, record);
  if (samples.size() > kMostSamples) samples.erase(--samples.end());
}

auto problem_of(const Record& record) {
  const Result& result = record.result;
  return std::tuple(Summary::Key(record.op(), record.target),
                    is_failure(result.status) ? marks_of(result) : std::set{result.reason},
                    result.primitive + ": " + join(result.uses, ", "));
}

}  // namespace

std::string repeat_option(const Result& failure) {
  return failure.intermittent ? fmt::format(" --repeat {}", kRunsToRecur) : "";
}

std::map<std::string, size_t> Summary::Row::reasons_for(Status status) const {
  return reasons.contains(status) ? reasons.at(status) : std::map<std::string, size_t>();
}

std::string Summary::Row::bound_text() const {
  return (bound_share > 0 ? fmt::format("{:.0f}%", std::ceil(100 * bound_share)) : "-") +
         (conservative ? "*" : "");
}

std::string Summary::Row::edges_text() const {
  return edges == 0 ? "-" : fmt::format("{}/{}", edges - unreached.size(), edges);
}

Summary::Summary(const Run& run) : header(run.header) {
  for (const Record& record : run.records) add(record);
}

void Summary::add(const Record& record) {
  constexpr size_t kMostReasons = 20;  // they may name each case's sizes
  const Result& result = record.result;
  const Key key{record.op(), record.target};
  Row& row = rows[key];
  by_target[record.target].add(result);
  if (row.warnings.empty()) row.warnings = result.warnings;
  row.tests_primitives |= !result.primitive.empty();
  if (!result.primitive.empty() && !has_run(result.status))
    primitives_not_run[result.status].insert(result.primitive);
  for (Row* tally : {&row, &total}) {
    tally->counts.add(result);
    tally->conservative |= result.conservative;
    tally->seconds += result.seconds;
    if (result.status != Status::pass) continue;
    // In a wrong output, some elements land just inside the bound by chance.
    tally->bound_share = std::max(tally->bound_share, result.bound_share);
    tally->without_matrix_unit += result.without_matrix_unit ? 1 : 0;
  }
  if (is_failure(result.status) || result.status == Status::xpass) {
    Problem& problem = problems[problem_of(record)];
    ++problem.count;
    problem.intermittent += result.intermittent ? 1 : 0;
    add_sample(problem.samples, record);
  } else if (result.status == Status::pass) {
    add_sample(row.passes, record);
  } else {
    std::map<std::string, size_t>& reasons = row.reasons[result.status];
    const bool has_room = reasons.size() < kMostReasons || reasons.contains(result.reason);
    ++reasons[has_room ? result.reason : "other reasons"];
  }
  if (record.asked && !has_run(result.status) && result.status != Status::skipped)
    asked_in_vain.push_back(
        fmt::format("{} on {} ({})", record.case_text, record.target, excerpt(result.reason)));
}

void Summary::amend(const Record& failure) {
  add_sample(problems.at(problem_of(failure)).samples, failure);
}

std::string Summary::shortfall() const {
  if (!header.planned) return "an unknown number of cases have not run";
  const int64_t missing = *header.planned - static_cast<int64_t>(total.counts.all());
  return missing > 0 ? fmt::format("{} of {} cases have not run", missing, *header.planned) : "";
}

std::string Summary::label(const std::string& target) const {
  if (!header.target(target).emulated) return target;
  return target + (is_on_host(target) ? " (on the host)" : " (emulated)");
}

std::string Summary::replay_line(const Record& record) const {
  if (!header.command.empty()) return header.command;
  return fmt::format("kcts replay {} --target {}{}{}{}", record.smallest(),
                     shell_quote(record.target), header.replay_options,
                     names_tensors(record.smallest()) ? header.tensor_options : "",
                     repeat_option(record.result));
}

std::vector<std::string> Summary::provenance() const {
  const auto listed = [](const std::vector<std::pair<const char*, std::string>>& facts) {
    std::vector<std::string> known;
    for (const auto& [name, value] : facts) {
      if (!value.empty() && value != "none") known.push_back(name + value);
    }
    return join(known, ", ");
  };
  std::vector<std::string> lines = {
      listed({{"", header.build}, {"commit ", header.commit}, {"run on ", header.date}})};
  for (const RunTarget& t : header.targets) {
    const Software& software = t.software;
    lines.push_back(label(t.target) + ": " +
                    listed({{"", t.device},
                            {"", t.driver},
                            {"kernel driver ", software.kernel_driver},
                            {"", software.firmware},
                            {"compiled by ", software.compiler},
                            {"with ", software.flags}}));
  }
  return lines;
}

std::string Summary::title() const {
  if (!header.command.empty()) return "command " + header.implementation;
  if (header.tier.empty()) return "implementation " + header.implementation;
  return fmt::format("implementation {}, {} tier, seed {}{}", header.implementation, header.tier,
                     header.seed, header.shard == "0/1" ? "" : ", shard " + header.shard);
}

}  // namespace kcts
