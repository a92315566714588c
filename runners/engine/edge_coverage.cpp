#include "runners/engine/edge_coverage.hpp"

#include "cases/families/case_space.hpp"
#include "runners/results/reader.hpp"

namespace kcts {

std::optional<Case> known_case(const std::string& text) {
  try {
    return Case::parse(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void EdgeCoverage::add(const Record& record) {
  const auto tally = tallies_.find({record.op(), record.target});
  if (tally != tallies_.end() && tally->second.unreached.empty()) return;  // parsing is slow
  if (const std::optional<Case> c = known_case(record.case_text)) add(record, *c);
}

void EdgeCoverage::add(const Record& record, const Case& c) {
  if (c.has_tensors()) return;  // an edge is a condition on the fields of a generated case
  Tally& tally = tallies_[{record.op(), record.target}];
  if (tally.edges == 0) {
    tally.unreached = case_space(c.op()).edges;
    // The verdict lists these apart, if they are not offered.
    std::erase_if(tally.unreached, [](const Edge& edge) { return !edge.opt_ins.empty(); });
    tally.edges = tally.unreached.size();
  }
  // An edge counts where a bug at it would have shown.
  if (has_run(record.result.status) && record.result.status != Status::weak)
    std::erase_if(tally.unreached, [&](const Edge& edge) { return edge.reached_by(c); });
}

void EdgeCoverage::report_in(Summary& summary) const {
  for (const auto& [key, tally] : tallies_) {
    Summary::Row& row = summary.rows.at(key);
    row.edges = tally.edges;
    for (const Edge& edge : tally.unreached) row.unreached.push_back(edge.name);
  }
}

Summary read_summary(const std::string& path) {
  ResultsReader reader(path);
  Summary summary(reader.header());
  EdgeCoverage edges;
  while (const std::optional<Record> record = reader.next()) {
    summary.add(*record);
    edges.add(*record);
  }
  edges.report_in(summary);
  return summary;
}

}  // namespace kcts
