#include "cases/search/constraints.hpp"

#include <algorithm>

#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {

Constraints::Condition Constraints::parse(const std::string& op, const std::string& text) {
  const size_t mark = text.find_first_of("=%<>");
  require(mark != std::string::npos, "expected field=a|b, field%N, field>=N or field<=N, not '{}'",
          excerpt(text));
  Condition condition{std::string(trim(text.substr(0, mark))), {}};
  std::map<std::string, Attribute> fields;
  for (const Attribute& field : fields_of(op)) fields.emplace(field.name, field);
  const Attribute& field = find_named(fields, condition.field, "field");
  if (text[mark] == '=' && trim(text.substr(mark + 1)) == "*") {
    require(!field.choices.empty(), "{} is a number, so * cannot list its values", field.name);
    return {field.name, field.choices};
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

Constraints::Constraints(const std::string& op, const std::string& text) : text_(text) {
  if (trim(text).empty()) return;
  try {
    for (const std::string& alternative : split(text, ';')) {
      Alternative& conditions = alternatives_.emplace_back();
      for (const std::string& condition : split(alternative, ','))
        conditions.push_back(parse(op, condition));
      for (const Attribute& field : fields_of(op)) {
        const bool is_named = std::ranges::count(conditions, field.name, &Condition::field) > 0;
        if ((field.is_opt_in || field.sets_rank) && !is_named)
          conditions.push_back({field.name, {field.fallback}});
      }
    }
  } catch (const InputError& error) {
    refuse("the implementation's constraints on {}: {}", op, error.what());
  }
}

Case Constraints::moved(Case c, const Alternative& conditions, uint64_t key) {
  for (const Condition& condition : conditions) {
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
    return condition.field != field || std::ranges::count(condition.values, value) > 0;
  };
  return alternatives_.empty() ||
         std::ranges::any_of(alternatives_, [&](const Alternative& conditions) {
           return std::ranges::all_of(conditions, admits);
         });
}

const Constraints::Alternative* Constraints::met_by(const Case& c) const {
  const auto found = std::ranges::find_if(alternatives_, [&](const Alternative& conditions) {
    return moved(c, conditions, 0).all() == c.all();
  });
  return found == alternatives_.end() ? nullptr : &*found;
}

bool Constraints::hold_for(const Case& c) const {
  return alternatives_.empty() || met_by(c) != nullptr;
}

Case Constraints::with_sizes_inside(const Case& c, const Settings& sizes) const {
  const Alternative* conditions = met_by(c);
  return conditions == nullptr ? c.with(sizes) : moved(c.with(sizes), *conditions, 0);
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
  // One case in three. The seed chooses, so that a second call changes nothing.
  const Index seed = c.integer("seed");
  for (const Attribute& field : fields_of(c.op())) {
    if (seed % 3 != 1 || !field.is_opt_in) continue;
    const Case opted =
        near.with({{field.name, field.choices[1 + seed / 3 % (field.choices.size() - 1)]}});
    if (hold_for(opted)) near = opted;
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
  }
  return c;
}

}  // namespace kcts
