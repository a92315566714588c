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

/// Takes a run of entries out of every list at once.
std::vector<Settings> drop_members(const Case& c) {
  std::map<std::string, std::vector<Index>> lists;
  for (const Attribute& field : fields_of(c.op())) {
    if (field.type == Attribute::Type::list) lists[field.name] = c.list(field.name);
  }
  std::vector<Settings> changes;
  const Index length = lists.empty() ? 0 : std::ssize(lists.begin()->second);
  for (Index run = length / 2; run >= std::max<Index>(length / 16, 1); run /= 2) {
    for (Index first = 0; first + run <= length; first += run) {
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
      if (size < *largest)
        reductions.push_back(with_entry(c, field.name, largest - list.begin(), size));
    }
  }
  std::vector<Settings> variations = {{{"grid", "1"}}};
  for (const Attribute& field : fields_of(c.op())) {
    if (field.is_opt_in || field.sets_rank || field.name == "warm" || field.name == "brief" ||
        field.name == "spacing")
      continue;
    for (const std::string& choice : field.choices) variations.push_back({{field.name, choice}});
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

std::vector<Move> plain_moves(const std::string& op) {
  std::vector<Move> moves = {drop_members};
  const std::vector<Attribute>& fields = fields_of(op);
  const size_t sizes = case_space(op).size_count;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].is_opt_in) continue;  // the implementation may know no other value
    moves.emplace_back([&field = fields[i], is_size = i < sizes](const Case& c) {
      return is_size ? reduce_sizes(c, field.name) : simplify(c, field);
    });
  }
  moves.insert(moves.begin() + 1 + static_cast<Index>(sizes), trade_sizes);
  return moves;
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
  const std::vector<Move> moves = plain_moves(failing.op());
  auto node = rc::shrinkable::shrinkRecur(
      Step{failing, 0}, [&moves](const Step& step) { return next_steps(step, moves); });
  auto candidates = node.shrinks();
  Shrunk result{failing};
  Index least_size = elements_in(failing);
  std::set<std::string> tried = {failing.text()};
  for (Index budget = 8000; budget > 0 && !give_up();) {
    const auto candidate = candidates.next();
    if (!candidate) break;
    const Case c = candidate->value().c;
    if (!tried.insert(c.text()).second) continue;
    const auto [size, cost] = weigh(c);
    if (size > least_size) continue;
    budget -= cost;
    ++result.runs;
    if (!still_fails(c)) continue;
    least_size = size;
    result.smallest = c;
    ++result.steps;
    node = *candidate;
    candidates = node.shrinks();
  }
  return result;
}

}  // namespace kcts
