#include "cases/text/case.hpp"

#include "cases/families/case_space.hpp"
#include "cases/tensors/given.hpp"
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

/// Those of a case that has these settings.
std::vector<Attribute> fields_naming_tensors(const std::string& op, const Settings& given) {
  constexpr size_t kDigits = 64;
  const std::string& digest = given.at("tensors");
  require(
      digest.size() == kDigits && digest.find_first_not_of("0123456789abcdef") == std::string::npos,
      "tensors must be a SHA-256 of {} hex digits, but is '{}'", kDigits, excerpt(digest));
  std::vector<Attribute> fields = fields_with_tensors(op);
  for (const Operand& input : find_op(op).inputs) {
    if (input.is_inline && given.contains(input.name))
      fields.push_back(Attribute::list(input.name, "", input.meaning));
  }
  for (const char* name : {"tensors", "cuts"}) {
    if (given.contains(name))
      fields.push_back({name, Attribute::Type::choice, "", "", {given.at(name)}});
  }
  return fields;
}

void require_same_signature(const std::string& op, const Settings& given) {
  if (!given.contains(kSignatureField)) return;
  require(registry<Family>().find(op) != nullptr || registry<CaseSpace>().find(op) != nullptr,
          "{} is no built-in op; give --impl with the Python file that defines and implements it",
          excerpt(op));
  const auto field = std::ranges::find(fields_of(op), kSignatureField, &Attribute::name);
  if (field == fields_of(op).end()) return;
  require(given.at(kSignatureField) == field->fallback,
          "{} has changed its signature since this case was saved, so the case may now mean other "
          "inputs. To run it all the same, leave out signature={}",
          op, excerpt(given.at(kSignatureField)));
}

/// Repeats the lists of one entry, if the case is not valid as it is.
Case with_equal_lists(const Case& c) {
  std::map<std::string, size_t> lengths;
  size_t longest = 1;
  for (const Attribute& field : fields_of(c.op())) {
    if (field.type == Attribute::Type::list)
      longest = std::max(longest, lengths[field.name] = c.list(field.name).size());
  }
  Settings repeated;
  for (const auto& [name, length] : lengths) {
    if (length == 1 && longest > 1) repeated[name] = fmt::format("{}x{}", c.word(name), longest);
  }
  return repeated.empty() || is_valid(c) ? c : c.with(repeated);
}

}  // namespace

const std::vector<Attribute>& fields_of(const std::string& op) { return case_space(op).fields; }

Case::Case(const std::string& op, const Settings& fields)
    : Attributes(as_stated(
          fields.contains("tensors") ? fields_naming_tensors(op, fields) : fields_of(op), fields)),
      op_(op) {}

Case Case::parse(std::string_view text) {
  const std::vector<std::string> parts = split(trim(text), ':');
  require(parts.size() == 3, "'{}' is not a case, which reads op:v1:key=value,key=value",
          excerpt(text));
  require(parts[1] == "v1", "the case has version '{}', but this release reads only v1",
          excerpt(parts[1]));
  const Settings fields = parts[2].empty() ? Settings() : parse_settings(split(parts[2], ','));
  require_same_signature(parts[0], fields);
  const Case c(parts[0], fields);
  return c.has_tensors() ? c : with_equal_lists(c);
}

std::string Case::text() const {
  const CaseSpace& space = case_space(op_);
  const auto own = has_tensors() ? fields_naming_tensors(op_, all()) : std::vector<Attribute>();
  const std::vector<Attribute>& fields = has_tensors() ? own : space.fields;
  std::vector<std::string> words;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string& value = word(fields[i].name);
    if ((i < space.size_count && !has_tensors()) || value != fields[i].fallback ||
        fields[i].name == kSignatureField)
      words.push_back(fields[i].name + "=" + value);
  }
  return op_ + ":v1:" + join(words, ",");
}

Case Case::with(const Settings& changes) const {
  Settings fields = changes;
  fields.insert(all().begin(), all().end());
  for (const Attribute& size : case_space(op_).sizes()) {
    if (size.multiple > 1 || size.least > 0)
      fields[size.name] =
          std::to_string(size.fitted(parse_list(fields[size.name], size.name).front()));
  }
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

void refuse_case(const std::string& op, const std::string& message) {
  constexpr Index kBudget = 256;
  const std::vector<Case> saved = corpus_of(op);
  const Case example = saved.empty() ? case_space(op).draw(0, 0, {kBudget}) : saved.front();
  refuse("{}\n  a valid case is {}\n  `kcts describe {}{}` explains its fields", message,
         example.text(), op, example.all().contains(kSignatureField) ? " --impl FILE" : "");
}

void require_valid(const Case& c) {
  if (!are_tensors_given(c)) return;
  try {
    measure(c);
  } catch (const InputError& error) {
    if (c.has_tensors()) throw;
    const std::string fields = join(fields_to_blame(c), " or ");
    refuse_case(c.op(), error.what() + (fields.empty() ? "" : "; change " + fields));
  }
}

std::vector<Case> parse_case_lines(std::string_view text, const std::string& path) {
  std::vector<Case> cases;
  for (PastedCase& pasted : parse_pasted_lines(text, path)) cases.push_back(std::move(pasted.c));
  return cases;
}

std::vector<Case> corpus_of(const std::string& op) {
  for (const EmbeddedFile& file : embedded_corpus()) {
    if (!file.name.ends_with("/" + op + ".txt")) continue;
    std::vector<Case> cases;
    for (const std::string& line : split(file.text, '\n')) {
      const std::string_view text = trim(std::string_view(line).substr(0, line.find('#')));
      if (!text.empty()) cases.push_back(Case::parse(text));
    }
    return cases;
  }
  return {};
}

}  // namespace kcts
