#include "cases/plan.hpp"

#include <set>

#include "cases/family.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_benchmarks();

namespace {

/// Most cases are small, since they are quick and find most faults; a few span many blocks.
Index budget_for(Tier tier, Index index) {
  if (index % 3 == 0) return 1 << 10;
  if (tier == Tier::smoke) return 1 << 13;
  return index % 12 == 1 ? 1 << 17 : 1 << 14;
}

bool is_planned(const LargeCase& large, Index bytes, Tier tier, Capacity capacity) {
  if (large.when == LargeCase::When::exhaustive) {
    return tier == Tier::bringup && capacity != Capacity::emulator;
  }
  if (capacity == Capacity::cpu) return bytes < Index{1} << 30;
  return capacity == Capacity::emulator || tier == Tier::bringup ||
         large.when == LargeCase::When::every_gate;
}

}  // namespace

std::vector<Case> planned_cases(const std::string& op, const Plan& plan, Capacity capacity,
                                const Traits& traits, const Constraints& constraints) {
  std::vector<Case> cases;
  std::set<std::string> seen;
  const auto add = [&](const Case& c) {
    if (seen.insert(c.text()).second) cases.push_back(c);
  };
  for (const std::vector<Case>* list : {&corpus(), &plan.saved}) {
    for (const Case& saved : *list) {
      if (saved.op() == op) add(saved);
    }
  }
  const Index drawn = plan.drawn > 0
                          ? plan.drawn
                          : std::array<Index, 3>{40, 400, 8000}.at(static_cast<size_t>(plan.tier));
  for (Index i = 0; i < drawn; ++i) {
    // Four cases in five are the same on every target, so that two vendors' runs compare.
    const Case c = draw_case(op, plan.seed, i, budget_for(plan.tier, i),
                             i % 5 == 4 ? std::optional(traits) : std::nullopt);
    // Some stay as drawn: outside its constraints, an implementation must decline or be right.
    add(i % 8 == 7 ? c : constraints.nearest_to(c));
  }
  if (plan.tier == Tier::smoke) return cases;
  for (const LargeCase& large : find_family(op).large()) {
    Case c = Case::parse(op + ":v1:" + large.fields);
    if (large.when != LargeCase::When::exhaustive) {
      c = constraints.nearest_to(
          c.with({{"seed", std::to_string(stream_key(plan.seed, large.fields) % 10000)}}));
    }
    if (constraints.nearest_to(c).all() != c.all()) continue;  // a sweep that is not offered
    const Index bytes = plan.most_bytes > 0 || capacity == Capacity::cpu ? Problem(c).bytes() : 0;
    if (plan.most_bytes > 0 && bytes > plan.most_bytes) continue;
    if (is_planned(large, bytes, plan.tier, capacity)) add(c);
  }
  return cases;
}

std::vector<Case> benchmark_cases(const std::string& op) {
  const EmbeddedFile file = embedded_benchmarks().front();
  std::vector<Case> cases = parse_case_lines(file.text, std::string(file.name));
  std::erase_if(cases, [&](const Case& c) { return c.op() != op; });
  if (!cases.empty()) return cases;
  const LargeCases large = find_family(op).large();
  const auto first = std::find_if(large.begin(), large.end(), [](const LargeCase& c) {
    return c.when == LargeCase::When::every_gate;
  });
  return {Case::parse(op + ":v1:" + (first == large.end() ? large.front() : *first).fields)};
}

}  // namespace kcts
