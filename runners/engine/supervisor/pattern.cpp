#include "runners/engine/supervisor/pattern.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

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
  for (size_t i = 1; i < std::min(values.size(), field.choices.size()); ++i)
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
    const auto lacks_it = [&](const Case& c) {
      const auto own = std::ranges::find(fields_of(c.op()), field.name, &Attribute::name);
      return own == fields_of(c.op()).end() || own->type != field.type;
    };
    if (std::ranges::any_of(failures, lacks_it)) continue;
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

/// The logarithm of the chance that `failures` cases, picked blindly, would all meet a condition.
double log_chance(size_t failures, const std::vector<Case>& passes, const Candidate& candidate) {
  const auto others = static_cast<double>(
      std::ranges::count_if(passes, [&](const Case& c) { return !candidate.condition.holds(c); }));
  const double share = 1 - others / static_cast<double>(passes.size() + failures);
  return std::log(candidate.rivals) + static_cast<double>(failures) * std::log(share);
}

/// For each choice, the values that no pass has. For each size, the bounds that at most `few` meet,
/// as a case may have the size and yet no element that goes wrong. The strictest come first.
std::vector<Condition> seldom_met_by(const std::vector<Case>& passes, size_t few) {
  std::vector<Condition> conditions;
  std::map<std::string, std::vector<double>> sizes;
  for (const Attribute& field : fields_of(passes.front().op())) {
    if (!field.choices.empty()) {
      std::vector<std::string> values = field.choices;
      for (const Case& c : passes) std::erase(values, c.word(field.name));
      if (!values.empty()) conditions.push_back({field.name, values});
    } else if (field.type != Attribute::Type::real && field.name != "seed") {
      for (const Case& c : passes) sizes[field.name].push_back(size_of(c, field.name));
      std::ranges::sort(sizes[field.name]);
    }
  }
  for (size_t met = 0; met <= few; ++met) {
    for (const auto& [name, sorted] : sizes) {
      conditions.push_back({.field = name, .least = sorted[sorted.size() - 1 - met] + 1});
      conditions.push_back({.field = name, .most = sorted[met] - 1});
    }
  }
  return conditions;
}

}  // namespace

std::vector<Trait> common_choices(const std::vector<Case>& failures,
                                  const std::vector<Case>& passes) {
  std::vector<Trait> traits;
  for (const Attribute& field : fields_of(failures.front().op())) {
    if (field.choices.empty()) continue;
    const Candidate candidate = values_of(field, failures);
    const std::string values = join(candidate.condition.globs, "|");
    const std::string text = candidate.condition.text();
    traits.push_back({values == "true" || values == "false" ? text : values, text,
                      log_chance(failures.size(), passes, candidate)});
  }
  return traits;
}

std::vector<Condition> separate_conditions(std::vector<Case> failures,
                                           const std::vector<Case>& passes) {
  constexpr size_t kMostConditions = 3;
  constexpr double kChance = 0.001;
  if (passes.empty()) return {};
  const std::vector<Condition> candidates = seldom_met_by(passes, passes.size() / 8);
  std::vector<Condition> conditions;
  while (!failures.empty()) {
    const auto covered = [&](const Condition& condition) {
      return std::ranges::count_if(failures, [&](const Case& c) { return condition.holds(c); });
    };
    const Condition best = std::ranges::max(candidates, {}, covered);
    if (conditions.size() == kMostConditions ||
        log_chance(covered(best), passes, {best, 1}) > std::log(kChance) || covered(best) == 0)
      return {};
    conditions.push_back(best);
    std::erase_if(failures, [&](const Case& c) { return best.holds(c); });
  }
  std::ranges::stable_sort(conditions, {}, [&](const Condition& condition) {
    return std::ranges::count_if(passes, [&](const Case& c) { return condition.holds(c); });
  });
  return conditions;
}

std::vector<Condition> common_conditions(const std::vector<Case>& failures,
                                         std::vector<Case>& passes) {
  constexpr double kChance = 0.01;
  std::vector<Condition> conditions;
  for (;;) {
    std::optional<Condition> best;
    double least_log_chance = std::log(kChance);
    for (const Candidate& candidate : candidates_for(failures, passes)) {
      const double own = log_chance(failures.size(), passes, candidate);
      if (own >= least_log_chance) continue;
      least_log_chance = own;
      best = candidate.condition;
    }
    if (!best) return conditions;
    conditions.push_back(*best);
    std::erase_if(passes, [&](const Case& c) { return !conditions.back().holds(c); });
  }
}

}  // namespace kcts
