#include "runners/engine/supervisor/waiver.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace kcts {
namespace {

bool matches_any(const std::vector<std::string>& globs, const std::string& text) {
  return std::ranges::any_of(globs,
                             [&](const std::string& glob) { return matches_glob(glob, text); });
}

}  // namespace

Condition Condition::parse(std::string_view text) {
  const size_t equals = text.find('=');
  require(equals != std::string_view::npos && equals > 0,
          "expected field=value, field>=number or field<=number, not '{}'", excerpt(text));
  const char relation = text[equals - 1];
  const bool is_bound = relation == '>' || relation == '<';
  Condition condition{std::string(trim(text.substr(0, equals - (is_bound ? 1 : 0))))};
  const std::string_view value = trim(text.substr(equals + 1));
  if (is_bound) {
    (relation == '>' ? condition.least : condition.most) = parse_real(value, condition.field);
  } else {
    for (const std::string& glob : split(value, '|')) condition.globs.emplace_back(trim(glob));
  }
  return condition;
}

bool Condition::holds(const Case& c) const {
  if (!c.all().contains(field)) return false;
  if (!globs.empty()) return matches_any(globs, c.word(field));
  const double size = size_of(c, field);
  return size >= least && size <= most;
}

std::string Condition::text() const {
  if (!globs.empty()) return field + "=" + join(globs, "|");
  return std::isfinite(least) ? fmt::format("{}>={}", field, least)
                              : fmt::format("{}<={}", field, most);
}

double size_of(const Case& c, const std::string& field) {
  const auto known = std::ranges::find(fields_of(c.op()), field, &Attribute::name);
  if (known->type == Attribute::Type::choice) return std::nan("");
  return known->type == Attribute::Type::list ? static_cast<double>(std::ranges::max(c.list(field)))
                                              : c.real(field);
}

bool Waiver::is_for(const Job& job) const {
  return matches_glob(op, job.c.op()) && matches_glob(target, job.target.text());
}

bool Waiver::is_witness(const Job& job) const {
  return witness && witness->op() == job.c.op() && witness->all() == job.c.all();
}

bool Waiver::covers(const Job& job, const std::string& case_text) const {
  if (!is_for(job)) return false;
  return is_witness(job) ||
         (!exceptions.contains(case_text) && (cases.empty() || matches_any(cases, case_text)) &&
          std::ranges::all_of(conditions, [&](const Condition& c) { return c.holds(job.c); }));
}

bool Waiver::names(const std::string& symptom) const {
  return symptoms.empty() || matches_any(symptoms, symptom);
}

}  // namespace kcts
