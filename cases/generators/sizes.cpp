#include "cases/generators/sizes.hpp"

#include <cmath>
#include <numeric>

#include "cases/families/family.hpp"
#include "reference/contracts/size_formula.hpp"
#include "support/text.hpp"

namespace kcts::gen {
namespace {

/// Equal members of a case, which are all of it if it has no lists.
struct Run {
  Index members;
  NamedSizes sizes;
};

SizeFormula cost_of(const Family& family) {
  if (!family.cost.empty()) return SizeFormula(family.cost);
  Names factors = {"1"};
  for (const Field& field : family.shape) {
    if (field.role == Field::Role::size) factors.push_back(field.name);
  }
  return SizeFormula(join(factors, "*"));
}

class SizeChooser {
 public:
  SizeChooser(const std::string& op, Settings given, const Wish& wish, const SizeRules& rules,
              const rc::Random& random)
      : family_(find_family(op)),
        cost_(cost_of(family_)),
        fields_(std::move(given)),
        wish_(wish),
        rules_(rules),
        random_(random) {
    for (const Field& field : family_.shape) {
      if (first_list_ == nullptr && is_list(field)) first_list_ = &field;
      steps_[field.name] = std::lcm(field.multiple, field.sizing.is_width ? rules.alignment : 1);
    }
    for (const Field& field : family_fields(op)) {
      if (field.role == Field::Role::rank) fit_rank(field);
    }
  }

  Settings choose() {
    start_runs();
    std::vector<const Field*> open;
    for (const Field& field : family_.shape) {
      if (fields_.contains(field.name)) continue;
      open.insert(open.begin() + take(between(0, std::ssize(open))), &field);
    }
    // Otherwise the first would take nearly all, and few cases would be long in two directions.
    const bool is_balanced = take(between(0, 1)) == 0;
    for (const Field* field : open) choose(*field, is_balanced && field != open.back());
    return fields_;
  }

 private:
  static bool is_list(const Field& field) { return field.type == Attribute::Type::list; }

  template <class T>
  T take(const rc::Gen<T>& gen) {
    return sample(gen, random_);
  }

  /// Axes that go must have size 1, and a size that is split needs a factor for each new axis.
  void fit_rank(const Field& rank) {
    const Index more = std::stoi(fields_.at(rank.name)) - rank.base_rank;
    for (Index i = 0; i < std::min(-more, std::ssize(rank.run_sizes)); ++i)
      steps_.at(rank.run_sizes[i]) = kAlwaysOne;
    for (Index i = 0; i < more && !rank.run_sizes.empty(); ++i)
      steps_.at(rank.run_sizes.front()) *= i < 2 ? take(between(2, 3)) : 2;
  }

  [[nodiscard]] Index least_of(const Field& field) const {
    const Index step = steps_.at(field.name);
    return step == kAlwaysOne ? 1 : step * std::max<Index>(rules_.least, 1);
  }

  /// Gives every size that is still open its least value.
  void start_runs() {
    NamedSizes least;
    std::map<std::string, std::vector<Index>> given;
    for (const std::string& name : cost_.names()) {
      const auto field = std::ranges::find(family_.shape, name, &Field::name);
      if (fields_.contains(name)) given[name] = parse_list(fields_.at(name), name);
      const Index size = given.contains(name) ? std::ranges::max(given[name]) : least_of(*field);
      least[name] = {{std::max<Index>(size, 1)}, ""};
    }
    runs_ = {{1, least}};
    std::vector<Index> lengths = {1};
    if (first_list_ != nullptr) {
      const Index most = std::min(family_.most_members, wish_.budget / (4 * work(runs_)) + 2);
      lengths = take(runs_of(fields_.contains(kMembers)
                                 ? rc::gen::just<Index>(std::stoi(fields_.at(kMembers)))
                                 : member_count(std::min<Index>(most, 300))));
    }
    for (const Field& field : family_.shape) {
      if (is_list(field) && fields_.contains(field.name))
        lengths.assign(parse_list(fields_.at(field.name), field.name).size(), 1);
    }
    runs_.clear();
    for (const Index members : lengths) {
      for (const auto& [name, sizes] : given)
        least[name] = {{std::max<Index>(sizes[runs_.size() % sizes.size()], 1)}, ""};
      runs_.push_back({members, least});
    }
  }

  [[nodiscard]] Index work(std::span<const Run> runs) const {
    Index total = 0;
    for (const Run& run : runs) total += run.members * cost_.value(run.sizes).value_or(0);
    return std::max<Index>(total, 1);
  }

  static void put(std::span<Run> runs, const std::string& name, Index size) {
    for (Run& run : runs) run.sizes[name] = {{std::max<Index>(size, 1)}, ""};
  }

  /// One size for all of `runs`, that adds at most about `room` to their work.
  Index take_size(const Field& field, std::span<Run> runs, Index room, bool leaves_room) {
    constexpr Index kProbe = 256;
    const Index step = steps_.at(field.name);
    if (step == kAlwaysOne) return 1;
    const Index before = work(runs);
    put(runs, field.name, least_of(field) + kProbe);
    Index more = room * kProbe / std::max<Index>(work(runs) - before, 1);
    if (leaves_room) more = std::min(more, static_cast<Index>(3 * std::sqrt(more)));
    const Index limit = std::min(field.sizing.most, field.sizing.reach);
    const Index most = std::max<Index>(std::min(least_of(field) + more, limit) / step, 1);

    std::vector<Index> units;
    for (const Index unit : field.sizing.units) units.insert(units.end(), 4, ceil_div(unit, step));
    if (wish_.traits.wave > 0) units.insert(units.end(), 4, wish_.traits.wave);
    const Index chosen = std::min(step * std::max(take(size(most, units)), rules_.least), limit);
    put(runs, field.name, chosen);
    return chosen;
  }

  void choose(const Field& field, bool leaves_room) {
    const Index room = std::max<Index>(wish_.budget - work(runs_), 0);
    if (!is_list(field)) {
      fields_[field.name] = std::to_string(take_size(field, runs_, room, leaves_room));
      return;
    }
    // Libraries often need all members to agree in one size, and decline the rest.
    if (take(between(0, 3)) == 0) {
      Index members = 0;
      for (const Run& run : runs_) members += run.members;
      fields_[field.name] =
          list_text(std::vector(members, take_size(field, runs_, room, leaves_room)));
      return;
    }
    // One list in three is skewed, and the first of an op often has a stretch of empty members.
    const Index count = std::ssize(runs_);
    const Index giant = take(between(0, 3 * count - 1));
    const bool has_empties = &field == first_list_ && rules_.least == 0 && take(between(0, 1)) == 0;
    const Index empties = has_empties && count > 1 ? take(between(1, count - 1)) : 0;
    const Index first_empty = take(between(0, count - empties));
    std::vector<Index> list;
    for (Index i = 0; i < count; ++i) {
      const Index share = i == giant ? room : room / count / (giant < count ? 8 : 1);
      const bool is_empty = i >= first_empty && i < first_empty + empties;
      list.insert(list.end(), runs_[i].members,
                  is_empty ? 0 : take_size(field, {&runs_[i], 1}, share, leaves_room));
    }
    fields_[field.name] = list_text(list);
  }

  static constexpr Index kAlwaysOne = 0;

  const Family& family_;
  SizeFormula cost_;
  Settings fields_;
  const Wish& wish_;
  SizeRules rules_;
  rc::Random random_;
  const Field* first_list_ = nullptr;
  std::map<std::string, Index> steps_;  // each size is a multiple of its own
  std::vector<Run> runs_;
};

}  // namespace

rc::Gen<Settings> sizes(const std::string& op, const Settings& given, const Wish& wish,
                        const SizeRules& rules) {
  return [=](const rc::Random& random, int /*size*/) {
    return rc::shrinkable::just(SizeChooser(op, given, wish, rules, random).choose());
  };
}

}  // namespace kcts::gen
