// `kcts draft`: writes the expectations that excuse a run's failures, and no other case.
#include <algorithm>
#include <list>

#include "cases/families/case_space.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/expectations.hpp"
#include "runners/engine/supervisor/pattern.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"

namespace kcts {
namespace {

struct DraftOptions {
  std::string results;
  std::string out;
  std::string reason;
  OwnOpOptions own;

  void declare(OptionList& list) {
    list.text("results", results, "A folder, or a results.jsonl").is_required = true;
    list.text("--out", out, "A TOML file to add them to, in place of printing them");
    list.text("--reason", reason, "Their reason").is_free_text = true;
    own.declare(list);
  }
};

/// So few failures show no pattern, and are named one by one.
constexpr size_t kMostNamed = 3;

struct Failure {
  const Record* record;
  std::string evidence;
  std::set<std::string> symptoms;  // has "" if a finding has none
};

/// Failures of one op, target and kind that share symptoms, and so may have one cause.
struct Bug {
  std::vector<Failure> failures;
  std::set<std::string> symptoms;
};

std::string as_glob(const std::string& text) {
  std::string glob;
  for (const char letter : text) {
    if (is_glob(std::string(1, letter))) glob += '\\';
    glob += letter;
  }
  return glob;
}

/// What happens to any number will happen to the special ones of another seed, and an output that
/// is plainly wrong can show anything.
std::vector<std::string> globs_of(const std::set<std::string>& symptoms) {
  if (symptoms.contains("")) return {};
  std::set<std::string> globs;
  for (const std::string& symptom : symptoms) {
    const std::string output = symptom.substr(0, symptom.find(": ")) + ": ";
    const size_t arrow = symptom.find(" -> ");
    const std::string change = arrow == std::string::npos ? "" : symptom.substr(arrow);
    const bool is_general =
        !change.empty() && symptoms.contains((output + "number").append(change));
    globs.insert(symptoms.contains(output + "number -> number") ? as_glob(output) + "*"
                 : is_general ? (as_glob(output) + "*").append(change)
                              : as_glob(symptom));
    // Where numbers are lost outright, a NaN that this run never put there may be too.
    const bool is_lost = change == " -> nan" || change == " -> inf" || change == " -> zero";
    const auto is_of_nan = [&](const std::string& s) { return s.starts_with(output + "nan"); };
    if (is_general && is_lost && !symptoms.contains(output + "number -> number") &&
        std::ranges::none_of(symptoms, is_of_nan))
      globs.insert(as_glob(output) + "nan -> *");
  }
  return {globs.begin(), globs.end()};
}

void add_to_bugs(std::list<Bug>& bugs, const Failure& failure) {
  Bug joined{{failure}, failure.symptoms};
  const auto is_alike = [&](const Bug& bug) {
    const Waiver wide{.symptoms = globs_of(bug.symptoms)};
    const Waiver own{.symptoms = globs_of(failure.symptoms)};
    return std::ranges::any_of(failure.symptoms, [&](auto& s) { return wide.names(s); }) ||
           std::ranges::any_of(bug.symptoms, [&](auto& s) { return own.names(s); });
  };
  for (auto bug = bugs.begin(); bug != bugs.end();) {
    if (!is_alike(*bug)) {
      ++bug;
      continue;
    }
    std::swap(joined, *bug);
    joined.failures.insert(joined.failures.end(), bug->failures.begin(), bug->failures.end());
    joined.symptoms.merge(bug->symptoms);
    bug = bugs.erase(bug);
  }
  bugs.push_back(std::move(joined));
}

/// `key = [...]` with an item on each line; nothing if there are none.
std::string array_of(const char* key, const std::vector<std::string>& items) {
  if (items.size() <= 1)
    return items.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(items[0]));
  std::string text = fmt::format("{} = [\n", key);
  for (const std::string& item : items) text += fmt::format("  {},\n", toml_string(item));
  return text + "]\n";
}

std::vector<std::string> texts_of(const std::vector<Case>& cases) {
  std::vector<std::string> texts;
  for (const Case& c : cases) texts.push_back(c.text());
  return texts;
}

/// The cases that did not fail, and might if a new bug came or they were no longer declined.
std::vector<Case> passes_beside(const Run& run, const Record& failure) {
  std::vector<Case> passes;
  for (const Record& record : run.records) {
    const Status status = record.result.status;
    if (is_failure(status) || status == Status::xfail || status == Status::empty ||
        record.target != failure.target || record.op() != failure.op())
      continue;
    const std::optional<Case> c = known_case(record.case_text);
    if (c && !c->has_tensors()) passes.push_back(*c);
  }
  return passes;
}

std::string entries_for(const Run& run, const Bug& bug, Kind kind, const std::string& reason) {
  const Record& first = *bug.failures.front().record;
  const std::string scope = fmt::format(
      "op = {}\ntarget = {}\nimpl = {}\nkind = \"{}\"\nreason = {}\n{}", toml_string(first.op()),
      toml_string(as_glob(first.target)), toml_string(as_glob(run.header.implementation)),
      name_of(kind),
      toml_string(reason.empty()
                      ? "Not yet explained: " + split(bug.failures.front().evidence, '\n').front()
                      : reason),
      array_of("symptom", globs_of(bug.symptoms)));
  // Which cases failed, and how their values were wrong, was chance.
  if (comes_and_goes(first.result)) {
    return fmt::format(
        "\n# {} cases. A failure that comes on every run is not "
        "excused.\n[[waive]]\n{}intermittent = true\n",
        bug.failures.size(), scope);
  }
  const bool is_intermittent = std::ranges::any_of(
      bug.failures, [](const Failure& f) { return f.record->result.intermittent; });
  std::vector<Case> failures;
  std::string text;
  for (const Failure& failure : bug.failures) {
    const Case c = Case::parse(failure.record->case_text);
    if (c.has_tensors()) {  // no condition on sizes can describe them
      text += fmt::format("\n[[{}]]\n{}case = \"{}\"\n", is_intermittent ? "waive" : "expect",
                          scope, c.text());
    } else {
      failures.push_back(c);
    }
  }
  if (failures.empty()) return text;
  if (failures.size() <= kMostNamed && !is_intermittent) {
    for (const Case& c : failures)
      text += fmt::format("\n[[expect]]\n{}case = \"{}\"\n", scope, c.text());
    return text;
  }

  std::vector<Case> passes = passes_beside(run, first);
  std::vector<std::string> conditions;
  for (const Condition& condition : common_conditions(failures, passes))
    conditions.push_back(condition.text());
  text += fmt::format("\n# {} cases\n[[waive]]\n{}", failures.size(), scope);
  if (!conditions.empty()) text += fmt::format("where = \"{}\"\n", join(conditions, ","));
  // Not the shrunk case, which may fail in ways that this run has not recorded.
  const auto witness =
      std::ranges::min_element(failures, {}, [](const Case& c) { return measure(c).elements; });
  text += is_intermittent ? "# It does not fail every time, so no case can be its witness.\n"
                          : fmt::format("witness = \"{}\"\n", witness->text());
  // Where the fields tell so little, nothing but a list says which cases fail.
  return text + (passes.size() > 3 * failures.size() ? array_of("case", texts_of(failures))
                                                     : array_of("except", texts_of(passes)));
}

ExitStatus draft(const DraftOptions& options) {
  require_inputs_kept({{options.results}}, {options.out});
  const Run run = read_run(options.results);
  options.own.learn();
  const bool adds = path_exists(options.out);
  const std::string old = adds ? read_text_file(options.out) : "";
  const bool has_version = !trim(old).empty();
  const Expectations known(has_version ? std::vector{options.out} : std::vector<std::string>(),
                           {run.header.implementation, run.header.tier, nullptr});
  std::map<std::tuple<std::string, std::string, Kind, bool>, std::list<Bug>> bugs;
  for (const Record& record : run.records) {
    if (!is_failure(record.result.status)) continue;
    const std::optional<Case> c = is_of_a_users_op(record.case_text) ? Case::parse(record.case_text)
                                                                     : known_case(record.case_text);
    if (!c)
      print_error(
          fmt::format("{} is left out, as this build does not know it", record.case_text).c_str());
    if (!c) continue;
    Result result = record.result;
    known.apply({Target::named(record.target), *c}, result);
    if (!is_failure(result.status)) continue;
    std::map<Kind, Failure> by_kind;
    for (const Finding& finding : result.findings) {
      const std::set<std::string> symptoms = symptoms_of(finding);
      Failure& failure =
          by_kind.try_emplace(finding.kind, Failure{&record, finding.evidence, {}}).first->second;
      failure.symptoms.insert(symptoms.begin(), symptoms.end());
      if (symptoms.empty()) failure.symptoms.emplace();
    }
    by_kind.erase(Kind::not_modelled);
    for (auto& [kind, failure] : by_kind) {
      if (comes_and_goes(result) && about_outputs(kind)) failure.symptoms = {""};
      add_to_bugs(bugs[{record.op(), record.target, kind, comes_and_goes(result)}], failure);
    }
  }
  std::string text = has_version ? "" : "version = 1\n";
  size_t count = 0;
  for (const auto& [key, group] : bugs) {
    for (const Bug& bug : group)
      text += entries_for(run, bug, std::get<Kind>(key), std::string(trim(options.reason)));
    count += group.size();
  }
  if (options.out.empty()) {
    fmt::print("{}", text);
    return kConforms;
  }
  if (!text.empty()) add_lines(options.out, old, text);
  fmt::print("Added entries for {} kinds of failure to {}\n", count, options.out);
  return kConforms;
}

}  // namespace

Command draft_command() {
  return make_command("draft", "Draft expectations from a run's failures", draft);
}

}  // namespace kcts
