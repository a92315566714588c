// `kcts save`: adds cases, or a run's failures, to the user's own corpus.
#include <algorithm>
#include <filesystem>
#include <set>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/cli/files/named_cases.hpp"
#include "runners/cli/shared_options.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/causes.hpp"
#include "runners/engine/tensors/safetensors.hpp"
#include "runners/engine/tensors/tensor_case.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct SaveOptions {
  std::vector<std::string> words;
  TensorOptions tensors;
  std::string corpus;
  std::string reason;
  OwnOpOptions own;

  void declare(OptionList& list) {
    list.texts("case", words, "Cases, dumps, or results whose shrunk failures to take")
        .is_required = true;
    tensors.declare(list);
    own.declare(list);
    list.text("--corpus", corpus, "The file to add them to").is_required = true;
    list.text("--reason", reason, "A comment to put above them, which their failures show")
        .is_free_text = true;
  }

  /// An op's attributes belong to the word before them.
  [[nodiscard]] std::vector<std::string> subjects() const {
    std::vector<std::string> all;
    for (const std::string& word : words) {
      const bool is_attribute = !all.empty() && !tensors.places.empty() && !path_exists(word) &&
                                word.find('=') < word.find_first_of(": ");
      if (is_attribute) all.back() += " " + word;
      if (!is_attribute) all.push_back(word);
    }
    return all;
  }
};

/// One for each cause. But the user chose each case of a replay, so there each counts.
std::vector<Record> failures_to_save(const Summary& run, const std::string& path) {
  std::vector<Record> records;
  if (run.header.tier.empty()) {
    records = read_run(path).records;
    std::erase_if(records, [](const Record& record) { return !is_failure(record.result.status); });
    return records;
  }
  for (const Reported reported = with_causes({&run, 1}); const Cause& cause : reported.causes) {
    for (const Record& record : cause.examples()) records.push_back(record);
  }
  return records;
}

struct ToSave {
  Case c;
  int64_t times;  // that it must run, to fail
};

std::vector<ToSave> cases_to_save(const SaveOptions& options) {
  std::vector<ToSave> cases;
  for (const std::string& subject : options.subjects()) {
    if (!names_results(subject)) {
      for (const PastedCase& pasted : cases_named_by(subject, options.tensors))
        cases.push_back({pasted.c, times_in(pasted.options)});
      continue;
    }
    const Summary run = read_summary(subject);
    for (const Record& record : failures_to_save(run, subject)) {
      cases.push_back(
          {smallest_case(run.header, record, options.tensors), record.result.runs_to_recur()});
    }
  }
  for (const ToSave& one : cases) require_valid(one.c);
  return cases;
}

/// Also mends a file that is missing or has changed.
void keep_tensors(const Case& c, const std::string& digest, const std::string& corpus) {
  const std::string folder = tensor_folder_of(corpus);
  const std::string path = saved_tensors_path(folder, digest);
  if (has_digest(path, digest)) return;
  make_folder(folder);
  write_safetensors(path, call_of(c).inputs, {});
  const uintmax_t bytes = std::filesystem::file_size(path);
  fmt::print("Wrote {} bytes of real tensors to {}. Commit it with the corpus.\n", bytes, path);
  if (bytes > 1'000'000 && !c.all().contains("cuts"))
    fmt::print("They were not shrunk. `kcts replay --shrink --out DIR` may make them smaller.\n");
}

/// What goes above new cases. Without a reason, they must not fall under that of the last case.
std::string preamble(std::string reason, const std::string& old, const std::string& path) {
  std::ranges::replace(reason, '\r', '\n');
  if (!reason.empty()) return "# " + join(split(reason, '\n'), "\n# ") + "\n";
  const std::vector<PastedCase> earlier = parse_pasted_lines(old, path);
  return earlier.empty() || earlier.back().reason.empty() ? "" : "\n";
}

ExitStatus save(const SaveOptions& options) {
  options.own.learn();
  const std::string& path = options.corpus;
  const std::string old = path_exists(path) ? read_text_file(path) : "";
  std::set<std::string> saved;
  for (const Case& c : parse_case_lines(old, path)) saved.insert(c.text());
  const std::vector<ToSave> cases = cases_to_save(options);
  require(std::filesystem::is_directory(std::filesystem::absolute(path).parent_path()),
          "cannot write {}: its folder does not exist", path);
  std::string text;
  size_t added = 0;
  for (const auto& [c, times] : cases) {
    const Case whole = uncut(c);
    if (c.has_tensors()) keep_tensors(c, whole.word("tensors"), path);
    if (!saved.insert(whole.text()).second) continue;
    text += whole.text() + (times > 1 ? fmt::format(" --repeat {}\n", times) : "\n");
    ++added;
  }
  if (added > 0) add_lines(path, old, preamble(options.reason, old, path) + text);
  fmt::print("Added {} cases to {}, which now has {}. Run them with --corpus.\n", added, path,
             saved.size());
  return kConforms;
}

}  // namespace

Command save_command() { return make_command("save", "Add failures to your own corpus", save); }

}  // namespace kcts
