#include "runners/results/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace kcts {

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

std::string Summary::Problem::kind() const {
  return first.result.findings.empty() ? "stale expectation"
                                       : std::string(name_of(first.result.findings.front().kind));
}

std::string Summary::Problem::evidence() const {
  return first.result.findings.empty() ? "  " + first.result.reason + "\n"
                                       : indented(first.result.findings);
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
    const Problem fresh{record, 0};
    const std::string what =
        fresh.kind() + " " + (is_failure(result.status) ? result.shrunk : result.reason);
    ++problems.try_emplace({key, what}, fresh).first->second.count;
  } else if (result.status != Status::pass) {
    std::map<std::string, size_t>& reasons = row.reasons[result.status];
    const bool has_room = reasons.size() < kMostReasons || reasons.contains(result.reason);
    ++reasons[has_room ? result.reason : "other reasons"];
  }
  if (record.asked && !has_run(result.status))
    asked_in_vain.push_back(
        fmt::format("{} on {} ({})", record.case_text, record.target, excerpt(result.reason)));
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
  return fmt::format("kcts replay {} --target {}{}", record.smallest(), shell_quote(record.target),
                     header.replay_options);
}

std::string Summary::title() const {
  if (header.tier.empty()) return "implementation " + header.implementation;
  return fmt::format("implementation {}, {} tier, seed {}{}", header.implementation, header.tier,
                     header.seed, header.shard == "0/1" ? "" : ", shard " + header.shard);
}

}  // namespace kcts
