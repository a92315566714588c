// A suite is a target and a test is an op. A test for each case would pass the limits of CI
// servers.
#include <algorithm>

#include "runners/reports/reports.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

class Suite {
 public:
  explicit Suite(const std::string& name) : name_(xml_text(name)) {}

  /// `outcome` is failure, error or skipped; or empty for a pass.
  void add(const std::string& test, double seconds, const std::string& outcome,
           const std::string& message, const std::string& details = "") {
    ++counts_[outcome];
    ++tests_;
    seconds_ += seconds;
    const std::string inside = outcome.empty()
                                   ? fmt::format("<system-out>{}</system-out>", xml_text(message))
                                   : fmt::format("<{0} message=\"{1}\">{2}</{0}>", outcome,
                                                 xml_text(message), xml_text(details));
    body_ +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                    name_, xml_text(test), seconds, inside);
  }

  std::string text() {
    if (tests_ == 0) return {};
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n{}  "
        "</testsuite>\n",
        name_, tests_, counts_["failure"], counts_["error"], counts_["skipped"], seconds_, body_);
  }

 private:
  std::string name_;
  std::string body_;
  size_t tests_ = 0;
  double seconds_ = 0;
  std::map<std::string, size_t> counts_;
};

std::string suite_of(const Summary& run, const RunTarget& target) {
  Suite suite(run.header.implementation + " on " + run.label(target.target));
  for (const auto& [key, row] : run.rows) {
    if (key.second != target.target) continue;
    std::string details;
    for (const auto& [id, problem] : run.problems) {
      if (id.first != key) continue;
      details += fmt::format("{} like {}\n{}  {}\n\n", problem.count, problem.first.case_text,
                             problem.evidence(), run.replay_line(problem.first));
    }
    suite.add(key.first, row.seconds,
              row.counts.problems() > 0 ? "failure"
              : row.counts.is_tested()  ? ""
                                        : "skipped",
              row.counts.text(), details);
  }
  return suite.text();
}

}  // namespace

std::string xml_text(std::string_view text) {
  const std::map<char, const char*> entities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    // XML has no way to write most control characters, U+FFFE or U+FFFF.
    const bool unwritable =
        text.substr(i, 3) == "\xEF\xBF\xBE" || text.substr(i, 3) == "\xEF\xBF\xBF";
    if (unwritable ||
        (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t')) {
      escaped += "\xEF\xBF\xBD";
      i += unwritable ? 2 : 0;
    } else {
      escaped += entities.contains(letter) ? entities.at(letter) : text.substr(i, 1);
    }
  }
  return escaped;
}

std::string junit_report(std::span<const Summary> runs) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kcts\">\n";
  for (const Summary& run : runs) {
    for (const RunTarget& target : run.header.targets) text += suite_of(run, target);
    Suite whole(run.title());
    const Verdict verdict = run.verdict();
    // A failure has a test of its own.
    const bool is_open = verdict.status == kNothingTested || !run.shortfall().empty();
    whole.add("the verdict", 0, is_open ? "error" : "", verdict.text);
    if (!run.header.stale.empty())
      whole.add("expectations are current", 0, "failure", "stale expectations",
                join(run.header.stale, "\n"));
    text += whole.text();
  }
  return valid_utf8(text) + "</testsuites>\n";
}

}  // namespace kcts
