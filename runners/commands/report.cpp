#include <filesystem>

#include "runners/commands/commands.hpp"
#include "runners/reports/reports.hpp"
#include "runners/supervisor/line_file.hpp"

namespace kcts {

int report_command(const Options& options) {
  namespace fs = std::filesystem;
  const std::map<std::string, std::string (*)(std::span<const Summary>)> formats = {
      {".html", html_report}, {".md", markdown_report}, {".xml", junit_report}};
  std::vector<Summary> runs;
  fs::path out = options.out;
  for (const std::string& path : options.subjects) {
    const Run run = read_run(path);
    if (out.empty()) out = fs::path(run.path).replace_filename("report.html");
    runs.emplace_back(run);
  }
  require(formats.contains(out.extension()), "--out must end in .html, .md or .xml, but is {}",
          out.string());
  replace_file(out, formats.at(out.extension())(runs));
  std::set<ExitStatus> statuses;
  for (const Summary& run : runs) {
    fmt::print("{}\n", run.verdict());
    statuses.insert(run.status());
  }
  fmt::print("The report is in {}\n", out.string());
  return statuses.contains(kDoesNotConform) ? kDoesNotConform : *statuses.rbegin();
}

}  // namespace kcts
