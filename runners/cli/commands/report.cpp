#include <filesystem>

#include "runners/cli/cause_list.hpp"
#include "runners/cli/commands/commands.hpp"
#include "runners/cli/files/inputs_kept.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/engine/edge_coverage.hpp"
#include "runners/engine/supervisor/causes.hpp"
#include "runners/reports/reports.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct ReportOptions {
  std::vector<std::string> results;
  std::string out;
  bool verbose = false;

  void declare(OptionList& list) {
    list.texts("results", results, "Folders, or results.jsonl files").is_required = true;
    list.text("--out", out,
              "A .html, .md or .xml (JUnit) file; report.html beside the first results by default");
    list.flag("--verbose", verbose, "Print every cause in full");
  }
};

ExitStatus report(const ReportOptions& options) {
  namespace fs = std::filesystem;
  const std::map<std::string, std::string (*)(const Reported&)> formats = {
      {".html", html_report}, {".md", markdown_report}, {".xml", junit_report}};
  fs::path out = options.out;
  if (out.empty())
    out = fs::path(results_path(options.results.front())).replace_filename("report.html");
  require_inputs_kept({options.results}, {out.string()});
  std::vector<Summary> runs;
  for (const std::string& path : options.results) runs.push_back(read_summary(path));
  require(formats.contains(out.extension()), "--out must end in .html, .md or .xml, but is {}",
          out.string());
  const Reported reported = with_causes(runs);
  replace_file(out, formats.at(out.extension())(reported));
  if (!reported.causes.empty())
    fmt::print("{}\n", trim(cause_list(reported.causes, options.verbose)));
  ExitStatus status = kConforms;
  for (const Summary& run : runs) {
    const Verdict verdict = run.verdict();
    fmt::print("{}\n", verdict.text);
    status = worst_of(status, verdict.status);
  }
  fmt::print("The report is in {}\n", out.string());
  return status;
}

}  // namespace

Command report_command() { return make_command("report", "Write a report on some runs", report); }

}  // namespace kcts
