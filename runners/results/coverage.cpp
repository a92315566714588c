// What a run did not test, for its verdict to name.
#include <fmt/core.h>

#include <algorithm>

#include "runners/results/summary.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Whether the glob's ops were asked of this target, and none of them ran.
bool never_ran(const Summary& run, const std::string& glob, const RunTarget& target) {
  const RunHeader& header = run.header;
  bool has_cases = false;
  for (const auto& [key, row] : run.rows) {
    if ((key.second != target.target && !header.spread) || !matches_glob(glob, key.first)) continue;
    if (row.counts.ran() > row.counts.of(Status::empty)) return false;
    has_cases |= row.counts.ran() < row.counts.all();
  }
  const auto is_matched = [&](const std::string& op) { return matches_glob(glob, op); };
  if (has_cases || header.shard == "0/1") return true;
  // A shard may simply hold none of an op's cases.
  return std::ranges::count_if(header.known_ops, is_matched) ==
         std::ranges::count_if(target.not_offered, is_matched);
}

void add_targets(const Summary& run, Circumstances& found) {
  std::vector<std::string> absent;
  std::vector<std::string> on_host;
  std::set<std::string> not_offered;
  std::set<std::string> values;
  for (const RunTarget& target : run.header.targets) {
    const auto entry = run.by_target.find(target.target);
    const Counts counts = entry == run.by_target.end() ? Counts() : entry->second;
    if (!counts.is_tested(found.empty_will_do)) found.untested.push_back(target.target);
    if (counts.is_all_on_host()) on_host.push_back(target.target);
    not_offered.insert(target.not_offered.begin(), target.not_offered.end());
    values.insert(target.values_not_offered.begin(), target.values_not_offered.end());
    if (!target.software.kernels.empty()) {
      found.remarks.push_back(fmt::format("{} ran the kernels of --kernels, compiled by {}",
                                          target.target, target.software.compiler));
    }
    add_list(found.remarks, fmt::format("the profile of {} departs from the table", target.target),
             target.departures, 8);
    for (const std::string& glob : run.header.ops) {
      if (found.is_finished && run.header.parts == 0 && never_ran(run, glob, target))
        absent.push_back(glob + " on " + target.target);
    }
  }
  add_list(found.missing, "asked for, but never ran", absent);
  add_list(found.remarks, "no kernel ran on the emulator", on_host);
  add_list(found.remarks, "not offered", {not_offered.begin(), not_offered.end()});
  add_list(found.remarks, "opt-in values not offered", {values.begin(), values.end()});
}

void add_ops(const Summary& run, Circumstances& found) {
  std::vector<std::string> too_few;
  std::vector<std::string> no_pass;
  std::vector<std::string> mostly_not_run;
  std::set<std::string> without_matrix_unit;
  std::set<std::string> skipped;
  for (const auto& [key, row] : run.rows) {
    if (row.counts.of(Status::skipped) > 0)
      skipped.insert((row.counts.tried() > 0 ? "cases of " : "") + key.first);
    if (row.counts.tried() == 0) continue;
    const std::string name = key.first + (run.header.targets.size() > 1 ? " on " + key.second : "");
    const std::string share =
        fmt::format("{} ({} of {})", name, row.counts.ran(), row.counts.tried());
    const double ran =
        static_cast<double>(row.counts.ran()) / static_cast<double>(row.counts.tried());
    if (ran < run.header.must_run) {
      too_few.push_back(share);
    } else if (row.tests_primitives) {
      continue;  // the primitives are named
    } else if (!row.counts.is_tested() && row.counts.problems() == 0) {
      no_pass.push_back(name);
    } else if (ran < 0.5) {
      mostly_not_run.push_back(share);
    }
    if (row.without_matrix_unit > 0 && row.without_matrix_unit == row.counts.of(Status::pass))
      without_matrix_unit.insert(name);
  }
  add_list(found.missing, fmt::format("less than {:g}% ran", 100 * run.header.must_run), too_few);
  add_list(found.remarks, "skipped", {skipped.begin(), skipped.end()}, 8);
  add_list(found.remarks, "nothing passed", no_pass, run.rows.size());
  add_list(found.remarks, "less than half ran", mostly_not_run, run.rows.size());
  add_list(found.remarks, "no matrix unit was used",
           {without_matrix_unit.begin(), without_matrix_unit.end()}, 2);
}

}  // namespace

Circumstances Summary::circumstances() const {
  Circumstances found{.stale = header.stale.size(),
                      .is_finished = shortfall().empty(),
                      .subject = title(),
                      .empty_will_do = header.tier.empty()};
  if (!found.is_finished) found.missing.push_back(shortfall());
  add_list(found.missing, "cases that were asked for and did not run", asked_in_vain, 2);
  add_list(found.missing, "parts that tested less than they were asked to", header.unmet);
  const auto is_chosen = [&](const std::string& op) {
    return std::ranges::any_of(header.ops, [&](auto& glob) { return matches_glob(glob, op); });
  };
  if (header.known_ops.empty() || !std::ranges::all_of(header.known_ops, is_chosen))
    add_list(found.remarks, "only these ops", header.ops);
  add_list(found.remarks, "without", header.without, header.without.size());
  add_list(found.remarks, "left out", header.left_out, header.left_out.size());
  for (const auto& [status, names] : primitives_not_run) {
    if (status == Status::skipped) continue;
    add_list(found.remarks,
             status == Status::not_modelled ? "not modelled" : "unsupported, in whole or in part",
             {names.begin(), names.end()}, names.size());
  }
  add_targets(*this, found);
  if (!header.tier.empty()) add_ops(*this, found);
  if (header.unwitnessed > 0)
    found.remarks.push_back(fmt::format("{} waivers with no witness", header.unwitnessed));
  return found;
}

}  // namespace kcts
