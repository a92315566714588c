#include "cases/search/plan.hpp"

#include <algorithm>

#include "cases/basics/basics.hpp"
#include "cases/families/case_space.hpp"
#include "cases/search/far_twins.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_benchmarks();

namespace {

constexpr Index kLeastEvery = 3;

/// Most cases are small, since they are quick and find most faults; a few span many blocks.
Index budget_for(Tier tier, Index index) {
  if (index % kLeastEvery == 0) return 1 << 10;
  if (tier == Tier::smoke) return 1 << 13;
  return index % 12 == 1 ? 1 << 17 : 1 << 14;
}

bool is_planned(const LargeCase& large, Index bytes, Tier tier, Capacity capacity) {
  if (large.when == LargeCase::When::exhaustive) {
    return tier == Tier::bringup && capacity != Capacity::emulator;
  }
  if (large.when == LargeCase::When::emulated) return capacity == Capacity::emulator;
  if (capacity == Capacity::cpu)
    return large.when != LargeCase::When::launch && bytes < Index{1} << 30;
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
  return std::array<Index, 4>{40, 400, 8000, 0}.at(static_cast<size_t>(tier));
}

std::vector<std::string> planned_ops(const Plan& plan, const std::vector<std::string>& globs) {
  Names basics = basic_ops();
  if (!plan.has_basics()) {
    std::erase_if(basics, [&](const std::string& op) {
      if (std::ranges::count(plan.saved, op, &Case::op) > 0) return false;
      require(std::ranges::count(globs, op) == 0, "{} is in the basics tier; add --tier basics",
              op);
      return true;
    });
  }
  const Names all = plan.tier == Tier::basics ? basics : joined(basics, ops_with_cases());
  const Names chosen = matching_names(all, globs, "op");
  // Globs that choose only among the other tier's ops leave the basics whole.
  return plan.with_basics && !is_basic(chosen.front()) ? joined(basics, chosen) : chosen;
}

DrawnCases::DrawnCases(std::string op, Tier tier, uint64_t seed, Traits traits,
                       Constraints constraints)
    : op_(std::move(op)),
      tier_(tier),
      seed_(seed),
      traits_(std::move(traits)),
      constraints_(std::move(constraints)) {
  for (const Edge& edge : case_space(op_).edges) {
    const bool is_offered = std::ranges::all_of(
        edge.opt_ins, [&](auto& pin) { return constraints_.declare(pin.first, pin.second); });
    if (is_offered && (edge.in_smoke || tier_ != Tier::smoke)) aims_.push_back(&edge);
  }
  std::stable_partition(aims_.begin(), aims_.end(), [](const Edge* e) { return e->in_smoke; });
}

const Edge* DrawnCases::aim_of(Index number) const {
  return number % 2 == 0 && number / 2 < std::ssize(aims_) ? aims_[number / 2] : nullptr;
}

Case DrawnCases::at(Index number) const {
  // Four cases in five are the same on every target, so that two vendors' runs compare.
  Wish wish = {budget_for(tier_, number), number % 5 == 4 ? traits_ : Traits()};
  if (const Edge* aim = aim_of(number)) return aimed_at(*aim, number, std::move(wish));
  const Case c = constraints_.in_known_ranks(case_space(op_).draw(seed_, number, wish));
  // Some stay as drawn: outside its constraints, an implementation must decline or be right.
  return number % 8 == 7 ? c : constraints_.nearest_to(c);
}

Case DrawnCases::aimed_at(const Edge& edge, Index number, Wish wish) const {
  constexpr Index kAttempts = 6;
  wish.edge = edge.name;
  // The constraints may move a case off the edge, and may rule the edge out.
  for (Index attempt = 1;; ++attempt) {
    const Case drawn = case_space(op_).draw(seed_, number + (attempt << 40), wish);
    Case c = constraints_.moved_inside(constraints_.in_known_ranks(drawn));
    if (attempt == kAttempts || (edge.reached_by(c) && constraints_.hold_for(c))) return c;
  }
}

CaseStream::CaseStream(std::string op, const Plan& plan, Capacity capacity, const Traits& traits,
                       const Constraints& constraints)
    : op_(std::move(op)),
      saved_(corpus_of(op_)),
      drawn_(op_, plan.tier, plan.seed, traits, constraints) {
  add_saved(plan.saved);
  if (is_basic(op_)) {
    if (plan.has_basics()) add_saved(basic_cases(op_, traits, plan.seed));
  } else if (plan.tier != Tier::basics) {
    draws_ = plan.drawn > 0 ? plan.drawn : drawn_.enough();
    if (plan.tier == Tier::smoke) return;
    add_large(plan, capacity, constraints);
    if (capacity == Capacity::emulator) add_far(plan, constraints);
  }
}

void CaseStream::add_large(const Plan& plan, Capacity capacity, const Constraints& constraints) {
  std::multimap<Index, Case> by_size;  // so that a fault shows first at the limit that causes it
  for (const LargeCase& large : case_space(op_).large(constraints.text())) {
    if (!is_planned(large, 0, plan.tier, capacity)) continue;
    Case c = Case::parse(op_ + ":v1:" + large.fields);
    if (large.when != LargeCase::When::exhaustive) {
      c = constraints.moved_inside(
          c.with({{"seed", std::to_string(stream_key(plan.seed, large.fields) % 10000)}}));
    }
    if (constraints.moved_inside(c).all() != c.all()) continue;  // a sweep that is not offered
    if (!constraints.undeclared_in(c).empty()) continue;
    const CaseSize size = measure(c);
    if (!is_planned(large, size.bytes, plan.tier, capacity)) continue;
    if (plan.most_bytes > 0 && size.bytes > plan.most_bytes) {
      ++too_large_;
    } else {
      by_size.emplace(size.elements, std::move(c));
    }
  }
  for (auto& [size, c] : by_size) large_.push_back(std::move(c));
}

// The large cases start from few choices of types and attributes, and so take few paths through a
// kernel. The smallest drawn cases take the others, with those that aim at the op's own edges.
void CaseStream::add_far(const Plan& plan, const Constraints& constraints) {
  constexpr Index kMostFarBytes = Index{1} << 39;
  for (Index number = 0; number < std::min(draws_, 2 * drawn_by(Tier::gate)); ++number) {
    const Edge* aim = drawn_.aim_of(number);
    const bool is_own = aim != nullptr && aim->is_own;
    if (!is_own && number % kLeastEvery != 0) continue;
    for (const Case& c : far_twins(drawn_.at(number), constraints, is_own)) {
      const CaseSize size = measure(c);
      if (!size.is_large() || size.bytes > kMostFarBytes) continue;
      if (plan.most_bytes > 0 && size.bytes > plan.most_bytes) {
        ++too_large_;
      } else {
        large_.push_back(c);
      }
    }
  }
}

CaseStream::CaseStream(std::string op, const std::vector<Case>& saved)
    : op_(std::move(op)), drawn_(op_, Tier::smoke, 0, {}, {}) {
  add_saved(saved);
}

void CaseStream::add_saved(const std::vector<Case>& cases) {
  std::ranges::copy_if(cases, std::back_inserter(saved_),
                       [&](const Case& c) { return c.op() == op_; });
}

Case CaseStream::at(Index place) const {
  const Index i = place - std::ssize(saved_);
  if (i < 0) return saved_[place];
  return i < draws_ ? drawn_.at(i) : large_[i - draws_];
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
  const LargeCases large = case_space(op).large("");
  const auto first = std::ranges::find(large, LargeCase::When::every_gate, &LargeCase::when);
  if (first == large.end()) return {};
  return {Case::parse(op + ":v1:" + first->fields)};
}

}  // namespace kcts
