#include "cases/search/shrink.hpp"

#include <rapidcheck/Seq.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/seq/SeqIterator.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrinkable/Create.h>

#include <limits>
#include <numeric>
#include <set>

#include "cases/families/case_space.hpp"

namespace kcts {
namespace {

/// One way to simplify a case: the changes to try, boldest first.
using Move = std::function<std::vector<Settings>(const Case&)>;

constexpr size_t kLongestListShrunkByEntry = 8;

/// Values below `size`. One past a power of two comes first, as that is where kernels break.
std::vector<Index> smaller_sizes(Index size) {
  std::vector<Index> sizes = {0, 1};
  for (Index power = 1; power < size; power *= 2) {
    if (power > 2 && power <= 1024) sizes.push_back(power);
    sizes.push_back(power + 1);
  }
  sizes.insert(sizes.end(), {size - size / 4, size - size / 8});
  if (size <= 64) sizes.insert(sizes.end(), {size - 2, size - 1});
  std::erase_if(sizes, [&](Index smaller) { return smaller < 0 || smaller >= size; });
  return sizes;
}

struct Weight {
  Index size = std::numeric_limits<Index>::max();  // as an invalid case has
  Index cost = 0;                                  // of running it, in small cases
};

Weight weigh(const Case& c) {
  try {
    const CaseSize size = measure(c);
    return {size.elements, 1 + std::min(size.work, kLargeWork) / (kLargeWork / 64)};
  } catch (const InputError&) {
    return {};
  }
}

Index elements_in(const Case& c) { return weigh(c).size; }

Settings with_entry(const Case& c, const std::string& field, size_t entry, Index value) {
  std::vector<Index> list = c.list(field);
  list[entry] = value;
  return {{field, list_text(list)}};
}

using Lists = std::map<std::string, std::vector<Index>>;

Lists lists_of(const Case& c) {
  Lists lists;
  for (const Attribute& field : fields_of(c.op())) {
    if (field.type == Attribute::Type::list) lists[field.name] = c.list(field.name);
  }
  return lists;
}

/// Those whose entries differ. Two entries are as easy to read either way.
Lists ragged_lists_of(const Case& c) {
  Lists lists = lists_of(c);
  std::erase_if(lists, [](const auto& entry) {
    const std::vector<Index>& list = entry.second;
    return list.size() < 3 || std::ranges::count(list, list.front()) == std::ssize(list);
  });
  return lists;
}

/// Takes a run of entries out of every list at once.
std::vector<Settings> drop_members(const Case& c) {
  const Lists lists = lists_of(c);
  std::vector<Settings> changes;
  const Index length = lists.empty() ? 0 : std::ssize(lists.begin()->second);
  for (Index run = length / 2; run >= 1; run /= 2) {
    // A long list has too many short runs to try, so those come off its two ends only.
    const Index stride = run >= length / 16 ? run : length - run;
    for (Index first = 0; first + run <= length; first += stride) {
      Settings& change = changes.emplace_back();
      for (auto [name, list] : lists) {
        if (std::ssize(list) == length)
          list.erase(list.begin() + first, list.begin() + first + run);
        change[name] = list_text(list);
      }
    }
  }
  return changes;
}

std::vector<Settings> reduce_sizes(const Case& c, const std::string& field) {
  const std::vector<Index> list = c.list(field);
  std::vector<Settings> changes;
  for (const Index cap : smaller_sizes(*std::max_element(list.begin(), list.end()))) {
    std::vector<Index> capped = list;
    for (Index& size : capped) size = std::min(size, cap);
    changes.push_back({{field, list_text(capped)}});
  }
  for (size_t i = 0; list.size() <= kLongestListShrunkByEntry && i < list.size(); ++i) {
    for (const Index size : smaller_sizes(list[i]))
      changes.push_back(with_entry(c, field, i, size));
  }
  return changes;
}

std::vector<Settings> simplify(const Case& c, const Attribute& field) {
  if (field.sets_rank && c.word(field.name) == field.fallback) return {};
  std::vector<std::string> simpler = field.choices;
  if (field.type == Attribute::Type::real) simpler = {field.fallback};
  if (field.type == Attribute::Type::integer) simpler = {"0", "1", "2", "3"};
  // An implementation that was given no opt-in value may never have heard of them.
  if (!field.needs_opt_in(c.word(field.name)))
    std::erase_if(simpler, [&](const std::string& value) { return field.needs_opt_in(value); });
  std::vector<Settings> changes;
  bool past_current = false;
  for (const std::string& value : simpler) {
    past_current |= value == c.word(field.name);
    // A later choice is worth having only if it makes the case smaller.
    if (!past_current ||
        (!field.choices.empty() && elements_in(c.with({{field.name, value}})) < elements_in(c))) {
      changes.push_back({{field.name, value}});
    }
  }
  return changes;
}

/// A smaller case may need other data, a shrunken grid or another choice to show the same fault.
std::vector<Settings> reduce_and_vary(const Case& c) {
  std::vector<Settings> reductions = drop_members(c);
  reductions.resize(std::min<size_t>(reductions.size(), 2));
  for (const Attribute& field : case_space(c.op()).sizes()) {
    const std::vector<Index> list = c.list(field.name);
    const auto largest = std::max_element(list.begin(), list.end());
    for (const Index size : std::set<Index>{1, *largest / 2 + 1}) {
      if (field.fitted(size) < *largest)
        reductions.push_back(with_entry(c, field.name, largest - list.begin(), size));
    }
  }
  for (const Attribute& field : fields_of(c.op())) {  // such as a number of groups
    if (field.type != Attribute::Type::integer || field.fallback != "1") continue;
    const Settings one = {{field.name, "1"}};
    if (std::ranges::count(reductions, one) == 0 && c.integer(field.name) > 1 &&
        elements_in(c.with(one)) < elements_in(c)) {
      reductions.push_back(one);
    }
  }
  std::vector<Settings> variations = {{{"grid", "1"}}};
  for (const Attribute& field : fields_of(c.op())) {
    if (field.is_opt_in || field.sets_rank || field.name == "warm" || field.name == "brief" ||
        field.name == "spacing")
      continue;
    for (const std::string& choice : field.choices) {
      if (!field.needs_opt_in(choice)) variations.push_back({{field.name, choice}});
    }
  }
  for (int seed = 0; seed < 24; ++seed) variations.push_back({{"seed", std::to_string(seed)}});
  std::vector<Settings> changes;
  for (const Settings& reduction : reductions) {
    for (const Settings& variation : variations) {
      changes.push_back(reduction);
      changes.back().insert(variation.begin(), variation.end());
    }
  }
  return changes;
}

/// A launch may be too large for the product of two sizes, of which only one takes memory.
std::vector<Settings> trade_sizes(const Case& c) {
  std::vector<Settings> changes;
  if (!measure(c).is_large()) return changes;
  const Index size = elements_in(c);
  for (const Attribute& less : case_space(c.op()).sizes()) {
    for (const Attribute& more : case_space(c.op()).sizes()) {
      if (&less == &more || c.list(less.name).size() + c.list(more.name).size() > 2) continue;
      for (const Index factor : {64, 2}) {
        const Index grown = std::min(c.list(more.name)[0], kMostElements / factor) * factor;
        const Settings change = {{less.name, std::to_string(ceil_div(c.list(less.name)[0], 2))},
                                 {more.name, std::to_string(grown)}};
        if (elements_in(c.with(change)) < size) changes.push_back(change);
      }
    }
  }
  return changes;
}

/// Cases with fewer ragged lists: all at once, as one list may need another, and then each alone.
/// They may be a little larger, since `1x33` says more than `1/0/1x9/0x18/1x4`: only length counts.
std::vector<Case> more_uniform_cases(const Case& c) {
  std::vector<Settings> together(3);
  std::vector<Settings> alone;
  Index members = 0;
  for (const auto& [name, list] : ragged_lists_of(c)) {
    members = std::max(members, std::ssize(list));
    const std::array<Index, 3> values = {std::ranges::min(list), 1, std::ranges::max(list)};
    for (size_t i = 0; i < values.size(); ++i) {
      together[i][name] = fmt::format("{}x{}", values.at(i), list.size());
      alone.push_back({{name, together[i][name]}});
    }
  }
  std::vector<Case> cases;
  if (alone.empty()) return cases;
  const Index size = elements_in(c);
  together.insert(together.end(), alone.begin(), alone.end());
  for (const Settings& change : together) {
    const Case uniform = c.with(change);
    if (elements_in(uniform) - size <= size + 8 * members) cases.push_back(uniform);
  }
  return cases;
}

std::vector<Move> plain_moves(const std::string& op) {
  std::vector<Move> moves = {drop_members};
  const std::vector<Attribute>& fields = fields_of(op);
  const size_t sizes = case_space(op).size_count;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].is_opt_in && fields[i].opt_in_values.empty()) continue;  // it names a primitive
    moves.emplace_back([&field = fields[i], is_size = i < sizes](const Case& c) {
      return is_size ? reduce_sizes(c, field.name) : simplify(c, field);
    });
  }
  moves.insert(moves.begin() + 1 + static_cast<Index>(sizes), trade_sizes);
  return moves;
}

/// Whether it trades plain data for infinities or extremes, on which many kernels have another bug.
bool is_wilder(const Case& c, const Case& before) {
  static const std::set<std::string> kPlain = {"ones",     "zeros",  "ramp",  "uniform",
                                               "positive", "normal", "small", "sparse"};
  static const std::set<std::string> kWild = {"huge",   "wide",  "spiked", "nan_rows",
                                              "masked", "edges", "bits"};
  return std::ranges::any_of(before.all(), [&](const auto& field) {
    return kPlain.contains(field.second) && kWild.contains(c.word(field.first));
  });
}

/// A case, and the move that made it: the search goes on from there, not from the first move.
struct Step {
  Case c;
  size_t move;
};

rc::Seq<Step> next_steps(const Step& step, const std::vector<Move>& moves) {
  return rc::seq::mapcat(rc::seq::range<size_t>(0, moves.size() + 1), [step, &moves](size_t turn) {
    const size_t move = (step.move + turn) % moves.size();
    std::vector<Settings> changes;
    if (turn < moves.size()) {
      changes = moves[move](step.c);
    } else if (!measure(step.c).is_large()) {
      changes = reduce_and_vary(step.c);
    }
    return rc::seq::map(
        rc::seq::fromContainer(std::move(changes)),
        [step, move](const Settings& change) { return Step{step.c.with(change), move}; });
  });
}

/// Among cases of one size, lower numbers and earlier choices are simpler.
std::vector<Index> complexity_of(const Case& c) {
  std::vector<Index> key = {elements_in(c)};
  for (const Attribute& field : fields_of(c.op())) {
    const std::string& word = c.word(field.name);
    if (field.type == Attribute::Type::choice) {
      key.push_back(std::ranges::find(field.choices, word) - field.choices.begin());
    } else if (field.type == Attribute::Type::real || field.is_signed) {
      key.push_back(word == field.fallback ? 0 : 1);
    } else {
      const std::vector<Index> sizes = c.list(field.name);
      key.insert(key.end(), {std::ssize(sizes), std::reduce(sizes.begin(), sizes.end())});
    }
  }
  return key;
}

class Search {
 public:
  Search(const Case& failing, const std::function<bool(const Case&)>& still_fails,
         const std::function<bool()>& give_up)
      : result{failing}, still_fails_(still_fails), give_up_(give_up), tried_{failing.text()} {}

  /// Takes steps that make the case no larger, for as long as there are any.
  void reduce(size_t most_ragged_lists) {
    const std::vector<Move> moves = plain_moves(result.smallest.op());
    auto node = rc::shrinkable::shrinkRecur(
        Step{result.smallest, 0}, [&moves](const Step& step) { return next_steps(step, moves); });
    auto candidates = node.shrinks();
    Index least_size = elements_in(result.smallest);
    while (budget_ > 0 && !give_up_()) {
      const auto candidate = candidates.next();
      if (!candidate) break;
      const Case c = candidate->value().c;
      if (is_wilder(c, result.smallest) || !tried_.insert(c.text()).second ||
          ragged_lists_of(c).size() > most_ragged_lists)
        continue;
      const auto [size, cost] = weigh(c);
      if (size > least_size) continue;
      budget_ -= cost;
      if (!moves_to(c)) continue;
      least_size = size;
      node = *candidate;
      candidates = node.shrinks();
    }
  }

  /// It has few cases to try, so it needs no budget.
  bool make_more_uniform() {
    std::set<std::string> seen;  // `reduce` may have passed over them for their size
    return std::ranges::any_of(more_uniform_cases(result.smallest), [&](const Case& c) {
      return seen.insert(c.text()).second && !give_up_() && moves_to(c);
    });
  }

  Shrunk result;

 private:
  bool moves_to(const Case& c) {
    ++result.runs;
    if (!still_fails_(c)) return false;
    result.smallest = c;
    ++result.steps;
    return true;
  }

  const std::function<bool(const Case&)>& still_fails_;
  const std::function<bool()>& give_up_;
  std::set<std::string> tried_;
  Index budget_ = 8000;
};

}  // namespace

std::vector<Case> simpler_cases(const Case& c) {
  const std::vector<Move> moves = plain_moves(c.op());
  const std::vector<Index> limit = complexity_of(c);
  std::vector<Case> simpler;
  std::set<std::string> seen;
  for (const Step& step : next_steps({c, 0}, moves)) {
    if (seen.insert(step.c.text()).second && complexity_of(step.c) < limit)
      simpler.push_back(step.c);
  }
  return simpler;
}

Shrunk shrink(const Case& failing, const std::function<bool(const Case&)>& still_fails,
              const std::function<bool()>& give_up) {
  Search search(failing, still_fails, give_up);
  search.reduce(std::numeric_limits<size_t>::max());
  while (search.make_more_uniform()) search.reduce(ragged_lists_of(search.result.smallest).size());
  return search.result;
}

}  // namespace kcts
