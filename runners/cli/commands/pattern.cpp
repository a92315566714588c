#include "runners/cli/commands/pattern.hpp"

#include <algorithm>
#include <cmath>

namespace kcts {
namespace {

struct Candidate {
  Condition condition;
  double rivals;  // the conditions of its form, any of which chance might have favoured
};

Candidate values_of(const Attribute& field, const std::vector<Case>& failures) {
  std::set<std::string> values;
  for (const Case& c : failures) values.insert(c.word(field.name));
  double subsets = 1;
  for (size_t i = 1; i < values.size(); ++i)
    subsets *= static_cast<double>(field.choices.size() - i) / static_cast<double>(i);
  return {{field.name, {values.begin(), values.end()}}, subsets};
}

/// The bound lies just past the nearest pass, so that it suits the sizes that other seeds draw.
std::optional<Candidate> bound_of(const Attribute& field, double sign,
                                  const std::vector<Case>& failures,
                                  const std::vector<Case>& passes) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double least_failing = kInfinity;
  for (const Case& c : failures)
    least_failing = std::min(least_failing, sign * size_of(c, field.name));
  double nearest = -kInfinity;
  for (const Case& c : passes) {
    const double size = sign * size_of(c, field.name);
    if (size < least_failing) nearest = std::max(nearest, size);
  }
  if (!std::isfinite(nearest)) return std::nullopt;
  Condition condition{field.name};
  (sign > 0 ? condition.least : condition.most) = sign * (nearest + 1) + 0.0;
  return Candidate{condition, 10};
}

std::vector<Candidate> candidates_for(const std::vector<Case>& failures,
                                      const std::vector<Case>& passes) {
  std::vector<Candidate> candidates;
  for (const Attribute& field : fields_of(failures.front().op())) {
    if (!field.choices.empty()) {
      candidates.push_back(values_of(field, failures));
    } else if (field.type != Attribute::Type::real && field.name != "seed") {
      for (const double sign : {1.0, -1.0}) {
        if (const auto bound = bound_of(field, sign, failures, passes))
          candidates.push_back(*bound);
      }
    }
  }
  return candidates;
}

}  // namespace

std::vector<Condition> common_conditions(const std::vector<Case>& failures,
                                         std::vector<Case>& passes) {
  constexpr double kChance = 0.01;
  std::vector<Condition> conditions;
  for (;;) {
    std::optional<Condition> best;
    double least_log_chance = std::log(kChance);
    for (const Candidate& candidate : candidates_for(failures, passes)) {
      const auto others = static_cast<double>(std::ranges::count_if(
          passes, [&](const Case& c) { return !candidate.condition.holds(c); }));
      const double share = 1 - others / static_cast<double>(passes.size() + failures.size());
      const double log_chance =
          std::log(candidate.rivals) + static_cast<double>(failures.size()) * std::log(share);
      if (log_chance >= least_log_chance) continue;
      least_log_chance = log_chance;
      best = candidate.condition;
    }
    if (!best) return conditions;
    conditions.push_back(*best);
    std::erase_if(passes, [&](const Case& c) { return !conditions.back().holds(c); });
  }
}

}  // namespace kcts
