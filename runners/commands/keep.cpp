// `kcts draft` and `kcts save`: put a run's failures into the user's own files.
#include <algorithm>
#include <set>

#include "cases/problem.hpp"
#include "runners/commands/setup.hpp"
#include "runners/reports/run.hpp"
#include "runners/supervisor/line_file.hpp"
#include "support/toml.hpp"

namespace kcts {
namespace {

/// So few failures show no pattern, and are named one by one.
constexpr size_t kMostNamed = 3;

/// Adds to the end of a file, with the line ends that it has.
void add_to(const std::string& path, const std::string& old, const std::string& lines) {
  const std::string end =
      old.find("\r\n") != std::string::npos                                        ? "\r\n"
      : old.find('\r') != std::string::npos && old.find('\n') == std::string::npos ? "\r"
                                                                                   : "\n";
  const bool open_line = !old.empty() && old.back() != '\n' && old.back() != '\r';
  LineFile(path).append((open_line ? end : "") + join(split(lines, '\n'), end));
}

std::string as_glob(const std::string& text) {
  std::string glob;
  for (const char letter : text) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) glob += '\\';
    glob += letter;
  }
  return glob;
}

/// Choices that all the failures share, and that too few passes share for that to be chance.
std::string common_choices(const std::vector<Case>& failures, std::vector<Case> passes) {
  constexpr double kChance = 0.01;
  std::vector<std::string> common;
  for (const Attribute& field : fields_of(failures.front().op())) {
    const auto differs = [&, value = failures.front().word(field.name)](const Case& c) {
      return c.word(field.name) != value;
    };
    if (field.choices.empty() || std::any_of(failures.begin(), failures.end(), differs)) continue;
    const auto others = static_cast<double>(std::count_if(passes.begin(), passes.end(), differs));
    const double share = 1 - others / static_cast<double>(passes.size() + failures.size());
    if (std::pow(share, failures.size()) > kChance) continue;
    common.push_back(field.name + "=" + failures.front().word(field.name));
    std::erase_if(passes, differs);
  }
  return join(common, ",");
}

std::string entries_for(const Run& run, const std::vector<const Record*>& records, Kind kind,
                        const std::string& reason) {
  const Record& first = *records.front();
  const auto& findings = first.result.findings;
  const std::string& evidence =
      std::find_if(findings.begin(), findings.end(), [=](const Finding& f) {
        return f.kind == kind;
      })->evidence;
  const std::string scope =
      fmt::format("op = {}\ntarget = {}\nimpl = {}\nkind = \"{}\"\n", toml_string(first.op()),
                  toml_string(as_glob(first.target)),
                  toml_string(as_glob(run.header.implementation)), name_of(kind));
  const std::string why = fmt::format(
      "reason = {}\n",
      toml_string(reason.empty() ? "Not yet explained: " + split(evidence, '\n').front() : reason));
  std::string text;
  std::vector<Case> failures;
  for (const Record* record : records) {
    failures.push_back(Case::parse(record->case_text));
    if (records.size() <= kMostNamed)
      text += fmt::format("\n[[expect]]\n{}case = \"{}\"\n{}", scope, record->case_text, why);
  }
  if (!text.empty()) return text;

  std::vector<Case> passes;
  for (const Record& record : run.records) {
    if (record.result.status == Status::pass && record.target == first.target &&
        record.op() == first.op())
      passes.push_back(Case::parse(record.case_text));
  }
  const std::string where = common_choices(failures, passes);
  // Not the shrunk case, which may fail in ways that this run has not recorded.
  std::map<Index, std::string> by_size;
  for (const Case& c : failures) by_size.emplace(Problem(c).elements(), c.text());
  return fmt::format("\n# {} cases, such as {}\n[[waive]]\n{}{}witness = \"{}\"\n{}",
                     records.size(), first.smallest(), scope,
                     where.empty() ? "" : fmt::format("where = \"{}\"\n", where),
                     by_size.begin()->second, why);
}

}  // namespace

int draft_command(const Options& options) {
  const Run run = read_run(options.subject);
  const bool adds = !options.out.empty() && is_file(options.out);
  const std::string old = adds ? read_text_file(options.out) : "";
  const bool has_version = !trim(old).empty();
  const Expectations known(has_version ? std::vector{options.out} : std::vector<std::string>(),
                           run.header.implementation, run.header.tier);
  std::map<std::tuple<std::string, std::string, Kind>, std::vector<const Record*>> groups;
  for (const Record& record : run.records) {
    if (!is_failure(record.result.status)) continue;
    Result result = record.result;
    known.apply({Target::named(record.target), Case::parse(record.case_text)}, result);
    if (!is_failure(result.status)) continue;
    for (const Finding& finding : result.findings) {
      std::vector<const Record*>& group = groups[{record.op(), record.target, finding.kind}];
      if (group.empty() || group.back() != &record) group.push_back(&record);
    }
  }
  std::string text = has_version ? "" : "version = 1\n";
  for (const auto& [key, records] : groups)
    text += entries_for(run, records, std::get<Kind>(key), options.reason);
  if (options.out.empty()) {
    fmt::print("{}", text);
    return kConforms;
  }
  if (!text.empty()) add_to(options.out, old, text);
  fmt::print("Added entries for {} kinds of failure to {}\n", groups.size(), options.out);
  return kConforms;
}

int save_command(const Options& options) {
  const std::string& path = options.corpus_files.front();
  const std::string old = is_file(path) ? read_text_file(path) : "";
  std::set<std::string> saved;
  for (const Case& c : parse_case_lines(old, path)) saved.insert(c.text());
  std::vector<Case> cases;
  for (const std::string& subject : options.subjects) {
    if (!holds_results(subject)) {
      for (const Case& c : cases_named_by(subject)) cases.push_back(c);
      continue;
    }
    for (const Record& record : read_run(subject).records) {
      if (is_failure(record.result.status)) cases.push_back(Case::parse(record.smallest()));
    }
  }
  std::string text;
  size_t added = 0;
  for (const Case& c : cases) {
    require_valid(c);
    if (!saved.insert(c.text()).second) continue;
    text += c.text() + "\n";
    ++added;
  }
  std::string note = options.reason;
  std::replace(note.begin(), note.end(), '\r', '\n');
  if (added > 0)
    add_to(path, old, (note.empty() ? "" : "# " + join(split(note, '\n'), "\n# ") + "\n") + text);
  fmt::print("Added {} cases to {}, which now has {}. Run them with --corpus.\n", added, path,
             saved.size());
  return kConforms;
}

}  // namespace kcts
