// `kcts save`: adds cases, or a run's failures, to the user's own corpus.
#include <algorithm>
#include <set>

#include "runners/cli/commands/setup.hpp"
#include "runners/cli/line_file.hpp"
#include "runners/results/run.hpp"

namespace kcts {

int save_command(const Options& options) {
  const std::string& path = options.corpus_files.front();
  const std::string old = is_file(path) ? read_text_file(path) : "";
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

}  // namespace kcts
