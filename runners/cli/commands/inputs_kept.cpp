#include "runners/cli/commands/inputs_kept.hpp"

#include <algorithm>
#include <filesystem>

#include "runners/cli/commands/dump_folder.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

Paths subjects_of(const Options& options) {
  Paths paths(options.subjects.begin(), options.subjects.end());
  paths.emplace_back(options.subject);
  for (fs::path& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) path /= "results.jsonl";
  }
  return paths;
}

Paths inputs_of(const std::string& command, const Options& options) {
  Paths paths = command == "eval" ? Paths{options.in} : subjects_of(options);
  for (const auto* list : {&options.arch_files, &options.expect_files, &options.corpus_files})
    paths.insert(paths.end(), list->begin(), list->end());
  std::vector<std::string> code = options.implementations;
  code.insert(code.end(), {options.implementation, options.python});
  std::copy_if(code.begin(), code.end(), std::back_inserter(paths), is_path);
  return paths;
}

/// `save` only adds to its corpus, and `probe` to its profile, so they may read them too.
Paths outputs_of(const std::string& command, const Options& options) {
  const fs::path out = options.out;
  if (command == "save" || command == "probe") return {};
  if (!options.dump.empty()) return dump_files(options.dump);
  if (command == "report" && out.empty())
    return {subjects_of(options).front().replace_filename("report.html")};
  if (out.empty()) return {};
  if (command == "run" || command == "merge")
    return {out / "results.jsonl", out / "junit.xml", out / "summary.md", out / "report.html"};
  return {command == "bench" ? out / "bench.jsonl" : out};
}

}  // namespace

void require_inputs_kept(const std::string& command, const Options& options) {
  const Paths inputs = inputs_of(command, options);
  for (const fs::path& output : outputs_of(command, options)) {
    std::error_code ignored;
    // This sees through `new/..`, where the folder is yet to be made.
    const fs::path written = fs::weakly_canonical(output, ignored);
    if (!fs::is_regular_file(written, ignored)) continue;
    for (const fs::path& input : inputs) {
      require(!fs::equivalent(input, written, ignored),
              "{} is an input, and would be lost when {} is written; choose another {}",
              input.string(), output.string(), options.dump.empty() ? "--out" : "--dump");
    }
  }
}

}  // namespace kcts
