#include "cases/constraints.hpp"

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

Constraints::Constraints(const std::string& op, const std::string& text) {
  if (trim(text).empty()) return;
  try {
    for (const std::string& alternative : split(text, ';')) {
      Alternative& conditions = alternatives_.emplace_back();
      for (const std::string& condition : split(alternative, ','))
        conditions.push_back(parse(op, condition));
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

Case Constraints::nearest_to(const Case& c) const {
  const auto holds = [&](const Alternative& conditions) {
    return moved(c, conditions, 0).all() == c.all();
  };
  if (alternatives_.empty() || std::any_of(alternatives_.begin(), alternatives_.end(), holds))
    return c;
  constexpr int kAttempts = 8;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const uint64_t key = stream_key(attempt, c.text());
    try {
      Case near = moved(c, alternatives_[key % alternatives_.size()], key);
      require_valid(near);
      return near;
    } catch (const InputError&) {
      continue;  // these values break the contract together, as in a cast from a type to itself
    }
  }
  return c;
}

}  // namespace kcts
