#include "cases/search/plan.hpp"

#include <algorithm>

#include "cases/families/case_space.hpp"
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

Tier parse_tier(const std::string& name) {
  const auto found = std::ranges::find(kTierNames, name);
  if (found == kTierNames.end()) refuse_unknown("tier", name, kTierNames);
  return static_cast<Tier>(found - kTierNames.begin());
}

Index drawn_by(Tier tier) {
  return std::array<Index, 3>{40, 400, 8000}.at(static_cast<size_t>(tier));
}

CaseStream::CaseStream(std::string op, const Plan& plan, Capacity capacity, Traits traits,
                       Constraints constraints)
    : op_(std::move(op)),
      tier_(plan.tier),
      seed_(plan.seed),
      drawn_(plan.drawn > 0 ? plan.drawn : drawn_by(plan.tier)),
      traits_(std::move(traits)),
      constraints_(std::move(constraints)) {
  saved_ = corpus_of(op_);
  add_saved(plan.saved);
  if (tier_ == Tier::smoke) return;
  for (const LargeCase& large : case_space(op_).large()) {
    Case c = Case::parse(op_ + ":v1:" + large.fields);
    if (large.when != LargeCase::When::exhaustive) {
      c = constraints_.nearest_to(
          c.with({{"seed", std::to_string(stream_key(seed_, large.fields) % 10000)}}));
    }
    if (constraints_.nearest_to(c).all() != c.all()) continue;  // a sweep that is not offered
    const Index bytes = plan.most_bytes > 0 || capacity == Capacity::cpu ? measure(c).bytes : 0;
    if (!is_planned(large, bytes, tier_, capacity)) continue;
    if (plan.most_bytes > 0 && bytes > plan.most_bytes) {
      ++too_large_;
    } else {
      large_.push_back(c);
    }
  }
}

CaseStream::CaseStream(std::string op, const std::vector<Case>& saved) : op_(std::move(op)) {
  add_saved(saved);
}

void CaseStream::add_saved(const std::vector<Case>& cases) {
  std::ranges::copy_if(cases, std::back_inserter(saved_),
                       [&](const Case& c) { return c.op() == op_; });
}

Case CaseStream::at(Index place) const {
  const Index i = place - std::ssize(saved_);
  if (i < 0) return saved_[place];
  if (i >= drawn_) return large_[i - drawn_];
  // Four cases in five are the same on every target, so that two vendors' runs compare.
  const Case c = case_space(op_).draw(seed_, i, budget_for(tier_, i),
                                      i % 5 == 4 ? std::optional(traits_) : std::nullopt);
  // Some stay as drawn: outside its constraints, an implementation must decline or be right.
  return i % 8 == 7 ? c : constraints_.nearest_to(c);
}

std::optional<Case> CaseStream::next() {
  while (place_ < most()) {
    Case c = at(place_++);
    if (seen_.insert(stream_key(0, c.text())).second) return c;
  }
  seen_ = std::unordered_set<uint64_t>();
  return std::nullopt;
}

std::vector<Case> planned_cases(const std::string& op, const Plan& plan, Capacity capacity,
                                const Traits& traits, const Constraints& constraints) {
  CaseStream stream(op, plan, capacity, traits, constraints);
  std::vector<Case> cases;
  while (std::optional<Case> c = stream.next()) cases.push_back(std::move(*c));
  return cases;
}

std::vector<Case> benchmark_cases(const std::string& op) {
  const EmbeddedFile file = embedded_benchmarks().front();
  std::vector<Case> cases = parse_case_lines(file.text, std::string(file.name));
  std::erase_if(cases, [&](const Case& c) { return c.op() != op; });
  if (!cases.empty()) return cases;
  const LargeCases large = case_space(op).large();
  if (large.empty()) return {};
  const auto first = std::find_if(large.begin(), large.end(), [](const LargeCase& c) {
    return c.when == LargeCase::When::every_gate;
  });
  return {Case::parse(op + ":v1:" + (first == large.end() ? large.front() : *first).fields)};
}

}  // namespace kcts
