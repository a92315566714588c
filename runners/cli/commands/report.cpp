#include <filesystem>

#include "runners/cli/commands/commands.hpp"
#include "runners/cli/line_file.hpp"
#include "runners/reports/reports.hpp"

namespace kcts {

int report_command(const Options& options) {
  namespace fs = std::filesystem;
  const std::map<std::string, std::string (*)(std::span<const Summary>)> formats = {
      {".html", html_report}, {".md", markdown_report}, {".xml", junit_report}};
  std::vector<Summary> runs;
  fs::path out = options.out;
  for (const std::string& path : options.subjects) {
    runs.push_back(Summary::of_file(path));
    if (out.empty())
      out =
          (fs::is_directory(path) ? fs::path(path) : fs::path(path).parent_path()) / "report.html";
  }
  require(formats.contains(out.extension()), "--out must end in .html, .md or .xml, but is {}",
          out.string());
  replace_file(out, formats.at(out.extension())(runs));
  ExitStatus status = kConforms;
  for (const Summary& run : runs) {
    const Verdict verdict = run.verdict();
    fmt::print("{}\n", verdict.text);
    status = worst_of(status, verdict.status);
  }
  fmt::print("The report is in {}\n", out.string());
  return status;
}

}  // namespace kcts
