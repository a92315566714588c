#include "cases/text/case.hpp"

#include "cases/families/family.hpp"
#include "cases/text/pasted.hpp"
#include "support/text.hpp"

namespace kcts {

std::vector<EmbeddedFile> embedded_corpus();

const std::vector<Attribute>& fields_of(const std::string& op) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Attribute>> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(op); found != known.end()) return found->second;
  const Family& family = find_family(op);
  std::vector<Attribute> fields = family.shape;
  const auto append = [&](const std::vector<Attribute>& more) {
    fields.insert(fields.end(), more.begin(), more.end());
  };
  append(find_op(op).attributes);
  append(family.data);
  append({Attribute::integer("grid", "0", "unless 0, the largest grid that the target claims"),
          Attribute::integer("seed", "0", "chooses the data, and the order of emulated threads")});
  return known[op] = fields;
}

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
  const std::vector<Attribute>& fields = fields_of(op_);
  const size_t always_shown = find_family(op_).shape.size();
  std::vector<std::string> words;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& value = word(fields[i].name);
    if (i < always_shown || value != fields[i].fallback)
      words.push_back(fields[i].name + "=" + value);
  }
  return op_ + ":v1:" + join(words, ",");
}

Case Case::with(const Settings& changes) const {
  Settings fields = changes;
  fields.insert(all().begin(), all().end());
  return {op_, fields};
}

void require_valid(const Case& c) { static_cast<void>(Problem(c)); }

std::vector<Case> parse_case_lines(std::string_view text, const std::string& path) {
  std::vector<Case> cases;
  for (PastedCase& pasted : parse_pasted_lines(text, path)) cases.push_back(std::move(pasted.c));
  return cases;
}

const std::vector<Case>& corpus() {
  static const auto cases = [] {
    std::vector<Case> all;
    for (const EmbeddedFile& file : embedded_corpus()) {
      for (Case& c : parse_case_lines(file.text, std::string(file.name)))
        all.push_back(std::move(c));
    }
    return all;
  }();
  return cases;
}

}  // namespace kcts
