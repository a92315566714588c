#include "cases/search/constraints.hpp"

#include <algorithm>
#include <numeric>

#include "cases/families/case_space.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Sizes that a lower rank may drop, as cases in which they are 1: each alone, and then all.
std::vector<Case> with_unit_sizes(const Case& c) {
  std::vector<Case> cases;
  Settings all;
  for (const Attribute& size : case_space(c.op()).sizes()) {
    all[size.name] = list_text(std::vector<Index>(c.list(size.name).size(), 1));
    cases.push_back(c.with({{size.name, all[size.name]}}));
  }
  return joined(cases, {c.with(all)});
}

}  // namespace

bool Constraints::Condition::admits(const std::string& value) const {
  if (is_free) return true;
  if (!values.empty()) return std::ranges::count(values, value) > 0;
  return std::ranges::all_of(parse_list(value, field), [&](Index size) {
    return size % multiple == 0 && size >= least && size <= most;
  });
}

Constraints::Condition Constraints::parse(const std::string& op, const std::string& text) {
  const size_t mark = text.find_first_of("=%<>");
  require(mark != std::string::npos, "expected field=a|b, field%N, field>=N or field<=N, not '{}'",
          excerpt(text));
  Condition condition{std::string(trim(text.substr(0, mark))), {}};
  std::map<std::string, const Attribute*> fields;
  for (const Attribute& field : fields_of(op)) fields.emplace(field.name, &field);
  const Attribute& field = *find_named(fields, condition.field, "field");
  if (text[mark] == '=' && trim(text.substr(mark + 1)) == "*") {
    return {field.name, field.choices, field.choices.empty()};
  }
  if (text[mark] == '=') {
    for (const std::string& value : split(text.substr(mark + 1), '|')) {
      condition.values.push_back(field.canonical(std::string(trim(value))));
    }
    return condition;
  }
  require(field.type == Attribute::Type::integer || field.type == Attribute::Type::list,
          "{} is not a size", field.name);
  require(text[mark] == '%' || text[mark + 1] == '=', "write >= or <= in '{}'", excerpt(text));
  const Index number =
      parse_integer(trim(text.substr(mark + (text[mark] == '%' ? 1 : 2))), field.name);
  require(number >= (text[mark] == '%' ? 1 : 0) && number <= kMostElements,
          "the number in '{}' is out of range", excerpt(text));
  (text[mark] == '%'   ? condition.multiple
   : text[mark] == '>' ? condition.least
                       : condition.most) = number;
  return condition;
}

void Constraints::merge(Alternative& conditions, const Condition& more) {
  const auto known = std::ranges::find(conditions, more.field, &Condition::field);
  if (known == conditions.end()) return conditions.push_back(more);
  if (known->is_free) *known = more;
  if (more.is_free) return;
  const bool lists_values = !known->values.empty() || !more.values.empty();
  if (lists_values) {
    const Condition& other = known->values.empty() ? *known : more;
    std::vector<std::string> values = known->values.empty() ? more.values : known->values;
    std::erase_if(values, [&](const std::string& value) { return !other.admits(value); });
    known->values = values;
  } else {
    require(
        known->multiple / std::gcd(known->multiple, more.multiple) <= kMostElements / more.multiple,
        "the multiples of {} are out of range", more.field);
    const Index multiple = known->multiple = std::lcm(known->multiple, more.multiple);
    known->least = ceil_div(std::max(known->least, more.least), multiple) * multiple;
    known->most = std::min(known->most, more.most) / multiple * multiple;
  }
  require(lists_values ? !known->values.empty() : known->least <= known->most,
          "no value of {} meets all its conditions", more.field);
}

void Constraints::add_unspoken(Alternative& conditions, const std::string& op) {
  const auto on = [&](const std::string& field) {
    return std::ranges::find(conditions, field, &Condition::field);
  };
  const bool has_preset = on("preset") != conditions.end() && !on("preset")->admits("default");
  for (const Attribute& field : fields_of(op)) {
    if (on(field.name) != conditions.end()) continue;
    if (field.is_opt_in || field.sets_rank || (has_preset && field.yields_to_preset)) {
      conditions.push_back({field.name, {field.fallback}});
    } else if (!field.opt_in_values.empty()) {
      conditions.push_back({field.name, field.choices});
      std::erase_if(conditions.back().values, [&](auto& one) { return field.needs_opt_in(one); });
    }
  }
}

Constraints::Constraints(const std::string& op, const std::string& text) : text_(text) {
  if (trim(text).empty()) return;
  try {
    for (const std::string& alternative : split(text, ';')) {
      Alternative& conditions = alternatives_.emplace_back();
      for (const std::string& condition : split(alternative, ','))
        merge(conditions, parse(op, condition));
      for (const Condition& condition : conditions) named_.insert(condition.field);
      add_unspoken(conditions, op);
    }
  } catch (const InputError& error) {
    refuse("the implementation's constraints on {}: {}", op, error.what());
  }
}

Case Constraints::moved(Case c, const Alternative& conditions, uint64_t key) {
  for (const Condition& condition : conditions) {
    if (condition.is_free) continue;
    const std::vector<std::string>& values = condition.values;
    std::string value = c.word(condition.field);
    if (values.empty()) {
      std::vector<Index> sizes = c.list(condition.field);
      for (Index& size : sizes) {
        size = std::clamp(ceil_div(size, condition.multiple) * condition.multiple, condition.least,
                          condition.most);
      }
      value = list_text(sizes);
    } else if (std::count(values.begin(), values.end(), value) == 0) {
      value = values[stream_key(key, condition.field) % values.size()];
    }
    if (value != c.word(condition.field)) c = c.with({{condition.field, value}});
  }
  return c;
}

bool Constraints::allow(const std::string& field, const std::string& value) const {
  const auto admits = [&](const Condition& condition) {
    return condition.field != field || condition.admits(value);
  };
  return alternatives_.empty() ||
         std::ranges::any_of(alternatives_, [&](const Alternative& conditions) {
           return std::ranges::all_of(conditions, admits);
         });
}

std::string Constraints::undeclared_in(const Case& c) const {
  for (const Attribute& field : fields_of(c.op())) {
    const std::string& name = field.name;
    const bool has_any = !field.when_checking.empty();
    if ((field.opt_in_values.empty() && !has_any) || !c.all().contains(name)) continue;
    const std::string& value = c.word(name);
    // One that promises no formula cannot be held to the default.
    const bool has_opted =
        names(name) && (field.is_opt_in || (has_any && allow(name, field.when_checking)));
    if (has_opted ? !allow(name, value) : field.needs_opt_in(value) && !declare(name, value))
      return fmt::format("{}={}", name, value);
  }
  return {};
}

bool Constraints::hold_for(const Case& c) const {
  const auto holds = [&](const Condition& condition) {
    return condition.admits(c.word(condition.field));
  };
  return alternatives_.empty() ||
         std::ranges::any_of(alternatives_, [&](const Alternative& conditions) {
           return std::ranges::all_of(conditions, holds);
         });
}

Case Constraints::with_sizes_inside(const Case& c, const Settings& sizes) const {
  return alternatives_.empty() ? c.with(sizes) : moved(c.with(sizes), alternatives_.front(), 0);
}

std::vector<Constraints> Constraints::alternatives() const {
  std::vector<Constraints> each(std::max<size_t>(alternatives_.size(), 1));
  for (size_t i = 0; i < alternatives_.size(); ++i) each[i].alternatives_ = {alternatives_[i]};
  return each;
}

Case Constraints::in_known_ranks(Case c) const {
  for (const Attribute& field : fields_of(c.op())) {
    if (field.sets_rank && !allow(field.name, c.word(field.name)))
      c = c.with({{field.name, field.fallback}});
  }
  return c;
}

Case Constraints::nearest_to(const Case& c) const {
  if (alternatives_.empty()) return c;
  Case near = moved_inside(c);
  // Each field in one case of three. The seed chooses, so that a second call changes nothing.
  for (const Attribute& field : fields_of(c.op())) {
    const uint64_t random = stream_key(c.integer("seed"), field.name);
    std::vector<std::string> values = field.opt_in_values;
    std::erase_if(values, [&](const std::string& value) { return !declare(field.name, value); });
    if (random % 3 != 0 || values.empty()) continue;
    const Case opted = near.with({{field.name, values[random / 3 % values.size()]}});
    if (hold_for(opted) && is_valid(opted)) near = opted;
  }
  return near;
}

Case Constraints::moved_inside(const Case& c) const {
  if (hold_for(c)) return c;
  constexpr int kAttempts = 8;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const uint64_t key = stream_key(attempt, c.text());
    Case near = moved(c, alternatives_[key % alternatives_.size()], key);
    // The values may break the contract together, as in a cast from a type to itself.
    if (is_valid(near)) return near;
    const auto is_other_rank = [&](const Attribute& field) {
      return field.sets_rank && near.word(field.name) != c.word(field.name);
    };
    if (std::ranges::none_of(fields_of(c.op()), is_other_rank)) continue;
    for (const Case& smaller : with_unit_sizes(near)) {
      if (hold_for(smaller) && is_valid(smaller)) return smaller;
    }
  }
  return c;
}

}  // namespace kcts
