#include "runners/engine/supervisor/causes.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "cases/families/case_space.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/failed_primitives.hpp"
#include "runners/engine/supervisor/pattern.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using Records = std::vector<const Record*>;

/// Failures of one op on one target that look alike.
struct Lot {
  const Summary* run;
  size_t count;
  size_t intermittent;
  Records samples;

  [[nodiscard]] const Record& first() const { return *samples.front(); }
  [[nodiscard]] Summary::Key key() const { return {first().op(), first().target}; }
};

/// A cause in the making.
struct Group {
  std::set<std::string> marks;  // groups that share one are joined
  std::vector<Lot> lots;
  std::string primitive = {};
  std::set<std::string> traits = {};  // for which the groups of several ops were joined

  [[nodiscard]] bool is_about_outputs() const {
    const std::vector<Finding>& findings = lots.front().first().result.findings;
    return primitive.empty() && !findings.empty() && about_outputs(findings.front().kind);
  }
  void take(Group& other) {
    marks.merge(other.marks);
    lots.insert(lots.end(), other.lots.begin(), other.lots.end());
    other.lots.clear();
  }
};

using Groups = std::list<Group>;

/// Leaves out those of a build with other ops or fields, and real tensors, which have no sizes.
std::vector<Case> cases_of(const Records& records) {
  std::vector<Case> cases;
  for (const Record* record : records) {
    std::optional<Case> c = known_case(record->case_text);
    if (c && !c->has_tensors()) cases.push_back(std::move(*c));
  }
  return cases;
}

Records failures_in(const std::vector<Lot>& lots) {
  Records failures;
  for (const Lot& lot : lots)
    failures.insert(failures.end(), lot.samples.begin(), lot.samples.end());
  return failures;
}

/// Of the same ops on the same targets.
Records passes_beside(const std::vector<Lot>& lots) {
  Records passes;
  std::set<const Summary::Row*> rows;
  for (const Lot& lot : lots) {
    const Summary::Row& row = lot.run->rows.at(lot.key());
    if (!rows.insert(&row).second) continue;
    for (const auto& sample : row.passes) passes.push_back(&sample.second);
  }
  return passes;
}

Groups groups_by_marks(std::span<const Summary> runs, const FailedPrimitives& primitives) {
  Groups groups;
  for (const Summary& run : runs) {
    for (const auto& [id, problem] : run.problems) {
      Lot lot{&run, problem.count, problem.intermittent, {}};
      for (const auto& sample : problem.samples) lot.samples.push_back(&sample.second);
      Group group{{}, {lot}, primitives.to_blame_for(lot.first())};
      const std::string scope = group.is_about_outputs() ? lot.first().op() : "";
      for (const std::string& mark :
           group.primitive.empty() ? std::get<1>(id) : std::set{group.primitive})
        group.marks.insert(join({run.header.implementation, scope, mark}, " "));
      for (Group& other : groups) {
        if (std::ranges::any_of(other.marks,
                                [&](auto& mark) { return group.marks.contains(mark); }))
          group.take(other);
      }
      groups.remove_if([](const Group& other) { return other.lots.empty(); });
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

/// Splits the wrong outputs of an op that has one bug in some cases, and another in others.
Groups split_by_fields(const Group& group) {
  const auto is_whole = [](const Lot& lot) { return lot.count == cases_of(lot.samples).size(); };
  if (!group.is_about_outputs() || !std::ranges::all_of(group.lots, is_whole)) return {group};
  const std::vector<Condition> conditions =
      separate_conditions(cases_of(failures_in(group.lots)), cases_of(passes_beside(group.lots)));
  if (conditions.size() < 2) return {group};
  std::vector<Group> pieces(conditions.size());
  for (const Lot& lot : group.lots) {
    std::vector<Lot> lots(conditions.size(), {lot.run, 0, 0, {}});
    for (const Record* record : lot.samples) {
      const Case c = Case::parse(record->case_text);
      const auto met = std::ranges::find_if(conditions, [&](auto& one) { return one.holds(c); });
      Lot& own = lots.at(met - conditions.begin());
      ++own.count;
      own.intermittent += record->result.intermittent ? 1 : 0;
      own.samples.push_back(record);
    }
    for (size_t i = 0; i < lots.size(); ++i) {
      if (lots[i].count > 0) pieces[i].lots.push_back(lots[i]);
    }
  }
  std::erase_if(pieces, [](const Group& piece) { return piece.lots.empty(); });
  return {pieces.begin(), pieces.end()};
}

bool launches(const Record* record, const std::string& kernel) {
  return std::ranges::count(record->result.kernels, kernel) != 0;
}

/// Whether each op that launches the kernel has failures.
bool fails_wherever_launched(const Summary& run, const std::string& target,
                             const std::string& kernel) {
  return std::ranges::none_of(run.rows, [&](const auto& entry) {
    return entry.first.second == target && entry.second.counts.problems() == 0 &&
           std::ranges::any_of(entry.second.passes,
                               [&](const auto& pass) { return launches(&pass.second, kernel); });
  });
}

/// What best sets an op's failures apart, among the things that another op could have too.
std::vector<Trait> traits_of(const Group& group) {
  const Records failures = failures_in(group.lots);
  const Records passes = passes_beside(group.lots);
  const std::vector<Case> cases = cases_of(failures);
  if (cases.empty()) return {};
  std::vector<Trait> traits = common_choices(cases, cases_of(passes));
  const Lot& lot = group.lots.front();
  for (const std::string& kernel : lot.first().result.kernels) {
    const auto has_it = [&](const Record* record) { return launches(record, kernel); };
    if (!std::ranges::all_of(failures, has_it)) continue;
    const auto count = static_cast<double>(failures.size());
    const double share = (count + static_cast<double>(std::ranges::count_if(passes, has_it))) /
                         (count + static_cast<double>(passes.size()));
    const bool always = fails_wherever_launched(*lot.run, lot.first().target, kernel);
    traits.push_back({kernel, kernel + " is launched",
                      std::min(count * std::log(share), always ? std::log(0.01) : 0)});
  }
  double best = 0;
  for (const Trait& trait : traits) best = std::min(best, trait.log_chance);
  std::erase_if(traits, [&](const Trait& trait) {
    return trait.log_chance > std::min(std::log(0.2), best / 2);
  });
  return traits;
}

/// Joins the wrong outputs of ops that fail with the same format, layout or kernel.
void join_by_traits(Groups& groups) {
  using Holders = std::map<Group*, Trait>;
  std::map<std::string, Holders> by_trait;
  for (Group& group : groups) {
    if (!group.is_about_outputs()) continue;
    const std::string& implementation = group.lots.front().run->header.implementation;
    const char* constancy = group.lots.front().intermittent > 0 ? "at times" : "always";
    for (const Trait& trait : traits_of(group))
      by_trait[join({implementation, constancy, trait.name}, " ")].emplace(&group, trait);
  }
  // The chance that the other ops agree with the clearest one.
  const auto log_chance = [](const auto& entry) {
    double sum = 0;
    double clearest = 0;
    for (const auto& holder : entry.second) {
      sum += holder.second.log_chance;
      clearest = std::min(clearest, holder.second.log_chance);
    }
    return sum - clearest;
  };
  while (!by_trait.empty()) {
    const auto best = std::ranges::min_element(by_trait, {}, log_chance);
    if (log_chance(*best) > std::log(0.02)) break;
    const Holders holders = best->second;
    Group joined;
    for (Group& group : groups) {
      if (!holders.contains(&group)) continue;
      joined.take(group);
      joined.traits.insert(holders.at(&group).text);
      for (auto& entry : by_trait) entry.second.erase(&group);
    }
    groups.push_back(std::move(joined));
  }
  groups.remove_if([](const Group& group) { return group.lots.empty(); });
}

/// The lots from which a cause is told: for a primitive, its own tests.
std::vector<Lot> telling_lots(const Group& group) {
  std::vector<Lot> lots = group.lots;
  if (!group.primitive.empty())
    std::erase_if(lots, [&](auto& lot) { return lot.first().result.primitive != group.primitive; });
  return lots;
}

/// Orders failures by how well they show their cause. One that was saved for a reason is a bug that
/// has come back, and one that was shrunk has its own evidence. An unknown op has only its text to
/// go by.
auto clarity_of(const Record& failure) {
  const std::optional<Case> c = known_case(failure.smallest());
  return std::tuple(
      failure.result.saved_for.empty(), failure.result.shrunk_findings.empty(),
      c && is_valid(*c) ? measure(*c).elements : kMostElements + std::ssize(failure.smallest()),
      failure.index);
}

/// `conditions` hold for the cause, and so must for a smaller case that stands for it.
Record smallest_in(const Records& failures, const std::vector<Condition>& conditions) {
  std::vector<Record> candidates;
  for (const Record* failure : failures) {
    Record& candidate = candidates.emplace_back(*failure);
    const std::optional<Case> c = known_case(candidate.smallest());
    if (c && !std::ranges::all_of(conditions, [&](auto& one) { return one.holds(*c); })) {
      candidate.result.shrunk.clear();
      candidate.result.shrunk_findings.clear();
    }
  }
  Record smallest = std::ranges::min(candidates, {}, clarity_of);
  for (std::string& reasons = smallest.result.saved_for; const Record* failure : failures) {
    if (reasons.find(failure->result.saved_for) == std::string::npos)
      reasons += "\n" + failure->result.saved_for;
  }
  return smallest;
}

Cause cause_of(const Group& group, bool was_split, const FailedPrimitives& primitives) {
  Cause cause{{}, group.primitive, {}, !group.traits.empty()};
  std::vector<Condition> conditions;
  const std::vector<Lot> telling = telling_lots(group);
  if (const std::vector<Case> failures = cases_of(failures_in(telling)); !failures.empty()) {
    std::vector<Case> passes = cases_of(passes_beside(telling));
    conditions = common_conditions(failures, passes);
  }
  for (const Condition& condition : conditions) cause.shared.push_back(condition.text());
  const std::string traits = join({group.traits.begin(), group.traits.end()}, " or ");
  if (cause.is_inferred && std::ranges::count(cause.shared, traits) == 0)
    cause.shared.insert(cause.shared.begin(), traits);

  std::map<std::tuple<const Summary*, Summary::Key, std::string>, std::vector<Lot>> by_part;
  for (const Lot& lot : group.lots)
    by_part[{lot.run, lot.key(), lot.first().result.primitive}].push_back(lot);
  for (const auto& entry : by_part) {
    const std::vector<Lot>& lots = entry.second;
    Cause::Part& part = cause.parts.emplace_back(Cause::Part{
        lots.front().run, 0, 0,
        smallest_in(failures_in(lots), was_split ? conditions : std::vector<Condition>())});
    for (const Lot& lot : lots) {
      part.count += lot.count;
      part.intermittent += lot.intermittent;
    }
    part.failed_primitives = primitives.used_by(part.smallest);
  }
  std::ranges::stable_sort(cause.parts, {}, [&](const Cause::Part& part) {
    return std::pair(part.smallest.result.primitive != group.primitive, clarity_of(part.smallest));
  });
  return cause;
}

}  // namespace

Reported with_causes(std::span<const Summary> runs) {
  const FailedPrimitives primitives(runs);
  Groups groups;
  for (const Group& group : groups_by_marks(runs, primitives))
    groups.splice(groups.end(), split_by_fields(group));
  join_by_traits(groups);
  Reported reported{runs, {}};
  // The pieces of a group that was split have no marks.
  for (const Group& group : groups)
    reported.causes.push_back(cause_of(group, group.marks.empty(), primitives));
  std::ranges::stable_sort(reported.causes, std::greater(), [](const Cause& cause) {
    return std::tuple(!cause.primitive.empty(), !cause.is_stale(), cause.count());
  });
  return reported;
}

}  // namespace kcts
