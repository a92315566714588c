#include "runners/cli/files/program_file.hpp"

#include <algorithm>
#include <utility>

#include "runners/cli/files/line_file.hpp"
#include "runners/engine/program/program.hpp"
#include "runners/engine/worker/implementation.hpp"
#include "runners/results/paths.hpp"
#include "runners/results/verdict.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Why the kernels might harm a GPU; empty if nothing suggests that.
std::string hazard_of(const std::string& implementation, const Result& result) {
  for (const Finding& finding : result.findings) {
    if (finding.kind != Kind::wrong_value && finding.kind != Kind::aggregate_error &&
        finding.kind != Kind::not_modelled)
      return fmt::format("kcts reported {}", name_of(finding.kind));
  }
  const bool was_checked = result.judged > 0 && !result.sampled;
  return was_checked || fault_of(implementation).empty()
             ? ""
             : "it has a fault, and the emulator has not checked all of this case";
}

std::string as_comment(const std::string& text) {
  std::string comment;
  for (std::string line : split(trim(text), '\n')) {
    std::erase(line, '\r');
    // A backslash at the end would join the next line to the comment.
    comment += "// " + line.substr(0, line.find_last_not_of("\\ \t") + 1) + "\n";
  }
  return comment + "//\n";
}

}  // namespace

std::string finish_program(const std::filesystem::path& draft, const std::filesystem::path& place,
                           const std::string& implementation, const Result& result) {
  const char* name =
      path_exists(draft / program::kHipFile) ? program::kHipFile : program::kCudaFile;
  if (!path_exists(draft / name)) return "";
  const std::string text = read_text_file(draft / name);
  std::string head;
  std::string lines = fmt::format("  a stand-alone program is {}; in its folder, build it with\n",
                                  (place / name).string());
  bool is_first = true;
  for (const std::string& line : split(text.substr(0, text.find("\n#")), '\n')) {
    if (!line.starts_with(program::kCommandMark)) continue;
    lines += std::exchange(is_first, false) ? "    " : "  or with\n    ";
    lines += line.substr(program::kCommandMark.size()) + "\n";
  }
  if (const std::string hazard = hazard_of(implementation, result); !hazard.empty()) {
    const std::string warning =
        fmt::format("WARNING: this program could hang a GPU or write out of bounds: {}.", hazard);
    head = as_comment(warning + "\nRun it only on a GPU that you can reset.");
    lines += "  " + warning + "\n";
  }
  head += as_comment(without_home(fmt::format(
      "kcts's result was {}.\n{}", heading_of(result.status), indented(result.findings))));
  replace_file(draft / name, head + text);
  return lines;
}

}  // namespace kcts
