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

/// A traceback has its exception on the first line that is not indented.
std::string headline_of(const std::string& evidence) {
  const size_t traceback = evidence.rfind("Traceback (most recent call last):");
  const std::vector<std::string> lines =
      split(evidence.substr(traceback == std::string::npos ? 0 : traceback), '\n');
  const auto line =
      std::find_if(lines.begin() + (traceback == std::string::npos ? 0 : 1), lines.end(),
                   [](const std::string& text) { return !text.starts_with(' '); });
  return line == lines.end() ? lines.front() : *line;
}

/// One N stands for a number, an address or a whole shape.
std::string without_numbers(const std::string& text) {
  std::string masked;
  for (size_t i = 0; i < text.size();) {
    if (std::isdigit(static_cast<unsigned char>(text[i])) == 0) {
      masked += text[i++];
      continue;
    }
    i = text.find_first_not_of(text.compare(i, 2, "0x") == 0 ? "0123456789abcdefx" : "0123456789",
                               i);
    if (masked.ends_with('-')) masked.pop_back();
    const size_t before = masked.find_last_not_of(",. x");
    masked.resize(before != std::string::npos && masked[before] == 'N' ? before : masked.size());
    masked += 'N';
  }
  return masked;
}

/// A file is in another folder on another machine.
std::string without_folders(std::string text) {
  for (size_t slash = 0; (slash = text.find('/')) != std::string::npos;) {
    const size_t start = text.find_last_of(" '\"([", slash) + 1;
    text.erase(start, slash + 1 - start);
  }
  return text;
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

std::set<std::string> symptoms_of(const Finding& finding) {
  constexpr size_t kLongest = 100;
  if (!finding.symptoms.empty() || (finding.kind != Kind::error && finding.kind != Kind::crash))
    return finding.symptoms;
  return {valid_utf8(
      without_numbers(without_folders(headline_of(finding.evidence))).substr(0, kLongest))};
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
