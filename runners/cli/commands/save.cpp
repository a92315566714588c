// `kcts save`: adds cases, or a run's failures, to the user's own corpus.
#include <algorithm>
#include <set>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/files/named_cases.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct SaveOptions {
  std::vector<std::string> subjects;
  std::string corpus;
  std::string reason;

  void declare(OptionList& list) {
    list.texts("case", subjects, "Cases, or results whose shrunk failures to take").is_required =
        true;
    list.text("--corpus", corpus, "The file to add them to").is_required = true;
    list.text("--reason", reason, "A comment to put above them").is_free_text = true;
  }
};

ExitStatus save(const SaveOptions& options) {
  const std::string& path = options.corpus;
  const std::string old = path_exists(path) ? read_text_file(path) : "";
  std::set<std::string> saved;
  for (const Case& c : parse_case_lines(old, path)) saved.insert(c.text());
  std::vector<Case> cases;
  for (const std::string& subject : options.subjects) {
    if (!holds_results(subject)) {
      for (const PastedCase& pasted : cases_named_by(subject)) cases.push_back(pasted.c);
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
    add_lines(path, old,
              (note.empty() ? "" : "# " + join(split(note, '\n'), "\n# ") + "\n") + text);
  fmt::print("Added {} cases to {}, which now has {}. Run them with --corpus.\n", added, path,
             saved.size());
  return kConforms;
}

}  // namespace

Command save_command() { return make_command("save", "Add failures to your own corpus", save); }

}  // namespace kcts
