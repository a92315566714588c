#include "runners/reports/summary.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kcts {

size_t Summary::Row::problems() const {
  return count(Status::fail) + count(Status::crash) + count(Status::timeout) + count(Status::xpass);
}

std::string Summary::Row::counts_text() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(fmt::format("{} {}", counts[i], kStatusNames[i]));
  }
  return (parts.empty() ? "none run" : join(parts, ", ")) +
         (sampled > 0 ? fmt::format(" ({} sampled)", sampled) : "");
}

std::string Summary::Row::bound_text() const {
  return (bound_share > 0 ? fmt::format("{:.0f}%", std::ceil(100 * bound_share)) : "-") +
         (conservative ? "*" : "");
}

std::string Summary::Row::edges_text() const {
  return fmt::format("{}/{}", edges - unreached.size(), edges);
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
  for (const Record& record : run.records) add(record, Case::parse(record.case_text));
}

void Summary::add(const Record& record, const Case& c) {
  const Result& result = record.result;
  const Key key{c.op(), record.target};
  Row& row = rows[key];
  if (row.done == 0) {
    row.unreached = all_edges(c.op());
    row.edges = row.unreached.size();
  }
  for (Row* tally : {&row, &total}) {
    ++tally->done;
    ++tally->counts.at(static_cast<size_t>(result.status));
    tally->sampled += result.sampled ? 1 : 0;
    tally->conservative |= result.conservative;
    // In a wrong output, some elements land just inside the bound by chance.
    if (result.status == Status::pass)
      tally->bound_share = std::max(tally->bound_share, result.bound_share);
    tally->seconds += result.seconds;
  }
  if (result.status == Status::unsupported) ++row.unsupported[result.reason];
  if (result.status == Status::xfail) ++row.known[result.reason];
  if (is_failure(result.status) || result.status == Status::xpass) {
    const Problem fresh{record, 0};
    const std::string what =
        fresh.kind() + " " + (is_failure(result.status) ? record.smallest() : result.reason);
    ++problems.try_emplace({key, what}, fresh).first->second.count;
  }
  if (!has_run(result.status)) return;
  // A case with no output elements passes for anything that merely returns.
  row.tested |= result.status != Status::pass || result.judged > 0 || result.sampled;
  std::erase_if(row.unreached, [&](const Edge& edge) { return edge.reached_by(c); });
}

std::vector<std::string> Summary::untested_targets() const {
  std::vector<std::string> untested;
  for (const RunTarget& target : header.targets) {
    const auto tests_it = [&](const auto& entry) {
      return entry.first.second == target.target && entry.second.tested;
    };
    if (std::none_of(rows.begin(), rows.end(), tests_it)) untested.push_back(target.target);
  }
  return untested;
}

std::string Summary::shortfall() const {
  const int64_t missing = header.planned.value_or(0) - static_cast<int64_t>(total.done);
  return missing > 0
             ? fmt::format("{} of {} cases have not run", missing, header.planned.value_or(0))
             : "";
}

ExitStatus Summary::status() const {
  if (total.problems() > 0 || !header.stale.empty()) return kDoesNotConform;
  return shortfall().empty() && untested_targets().empty() ? kConforms : kNothingTested;
}

std::string Summary::verdict() const {
  std::string word = status() == kConforms ? "PASS" : "FAIL";
  if (status() == kNothingTested) {
    word = shortfall().empty() ? "NOTHING WAS TESTED on " + join(untested_targets(), ", ")
                               : "INCOMPLETE";
  }
  const std::string stale =
      header.stale.empty() ? "" : fmt::format(", {} stale expectations", header.stale.size());
  return word + ": " + (shortfall().empty() ? "" : shortfall() + "; ") + total.counts_text() +
         stale;
}

std::string Summary::replay_line(const Record& record) const {
  return fmt::format("kcts replay {} --target {}{}", record.smallest(), shell_quote(record.target),
                     header.replay_options);
}

std::string Summary::title() const {
  return fmt::format("{}, {} tier, seed {}{}", header.implementation, header.tier, header.seed,
                     header.shard == "0/1" ? "" : ", shard " + header.shard);
}

}  // namespace kcts
