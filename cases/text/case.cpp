#include "cases/text/case.hpp"

#include "cases/families/case_space.hpp"
#include "cases/text/pasted.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_corpus();

namespace {

/// The default, or for a choice its first few values.
std::vector<std::string> plain_values(const Case& c, const Attribute& field) {
  if (field.type == Attribute::Type::list)
    return {fmt::format("{}x{}", field.fallback, c.list(field.name).size())};
  if (field.choices.empty()) return {field.fallback.empty() ? c.word(field.name) : field.fallback};
  return {field.choices.begin(),
          field.choices.begin() + std::min<Index>(std::ssize(field.choices), 2)};
}

/// The fields of which another value alone makes the case valid. If none does, the numbers that are
/// set.
std::vector<std::string> fields_to_blame(const Case& c) {
  std::vector<std::string> set;
  std::vector<std::string> decisive;
  for (const Attribute& field : fields_of(c.op())) {
    if (field.name == "seed" || field.name == "grid") continue;
    const std::string& now = c.word(field.name);
    if ((field.choices.empty() || field.sets_rank) && now != field.fallback)
      set.push_back(field.name);
    const auto helps = [&](const std::string& value) {
      return value != now && is_valid(c.with({{field.name, value}}));
    };
    if (std::ranges::any_of(plain_values(c, field), helps)) decisive.push_back(field.name);
  }
  return decisive.empty() ? set : decisive;
}

}  // namespace

const std::vector<Attribute>& fields_of(const std::string& op) { return case_space(op).fields; }

Case::Case(const std::string& op, const Settings& fields)
    : Attributes(fields_of(op), fields), op_(op) {}

Case Case::parse(std::string_view text) {
  const std::vector<std::string> parts = split(trim(text), ':');
  require(parts.size() == 3, "'{}' is not a case, which reads op:v1:key=value,key=value",
          excerpt(text));
  require(parts[1] == "v1", "the case has version '{}', but this release reads only v1",
          excerpt(parts[1]));
  return {parts[0], parts[2].empty() ? Settings() : parse_settings(split(parts[2], ','))};
}

std::string Case::text() const {
  const CaseSpace& space = case_space(op_);
  const std::vector<Attribute>& fields = space.fields;
  std::vector<std::string> words;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& value = word(fields[i].name);
    if (i < space.size_count || value != fields[i].fallback)
      words.push_back(fields[i].name + "=" + value);
  }
  return op_ + ":v1:" + join(words, ",");
}

Case Case::with(const Settings& changes) const {
  Settings fields = changes;
  fields.insert(all().begin(), all().end());
  return {op_, fields};
}

bool is_valid(const Case& c) {
  try {
    measure(c);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void require_valid(const Case& c) {
  try {
    measure(c);
  } catch (const InputError& error) {
    const std::string fields = join(fields_to_blame(c), " or ");
    refuse("{}{}{}", error.what(), fields.empty() ? "" : "; change ", fields);
  }
}

std::vector<Case> parse_case_lines(std::string_view text, const std::string& path) {
  std::vector<Case> cases;
  for (PastedCase& pasted : parse_pasted_lines(text, path)) cases.push_back(std::move(pasted.c));
  return cases;
}

std::vector<Case> corpus_of(const std::string& op) {
  for (const EmbeddedFile& file : embedded_corpus()) {
    if (file.name.ends_with("/" + op + ".txt"))
      return parse_case_lines(file.text, std::string(file.name));
  }
  return {};
}

}  // namespace kcts
