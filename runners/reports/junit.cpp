// A suite is a target and a test is an op. A test for each case would exceed the limits of CI
// servers.
#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "runners/reports/characters.hpp"
#include "runners/reports/reports.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct Test {
  std::string name;
  double seconds;
  std::string outcome;  // failure, error or skipped; empty for a pass
  std::string message;
  std::string details = {};
};

void set(pugi::xml_node node, const char* attribute, const std::string& value) {
  node.append_attribute(attribute) = markup_characters(value).c_str();
}

void add_test(pugi::xml_node suite, const std::string& suite_name, const Test& test) {
  const bool passes = test.outcome.empty();
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", suite_name);
  set(node, "name", test.name);
  set(node, "time", fmt::format("{:.3f}", test.seconds));
  const pugi::xml_node inside = node.append_child(passes ? "system-out" : test.outcome.c_str());
  if (!passes) set(inside, "message", test.message);
  inside.text() = markup_characters(passes ? test.message : test.details).c_str();
}

void add_suite(pugi::xml_node suites, const std::string& name, const std::vector<Test>& tests) {
  if (tests.empty()) return;
  const pugi::xml_node suite = suites.append_child("testsuite");
  std::map<std::string, size_t> counts;
  double seconds = 0;
  for (const Test& test : tests) {
    add_test(suite, name, test);
    ++counts[test.outcome];
    seconds += test.seconds;
  }
  set(suite, "name", name);
  set(suite, "tests", std::to_string(tests.size()));
  set(suite, "failures", std::to_string(counts["failure"]));
  set(suite, "errors", std::to_string(counts["error"]));
  set(suite, "skipped", std::to_string(counts["skipped"]));
  set(suite, "time", fmt::format("{:.3f}", seconds));
}

std::vector<Test> tests_of_target(const Summary& run, const std::string& target,
                                  const std::vector<Cause>& causes) {
  std::vector<Test> tests;
  for (const auto& [key, row] : run.rows) {
    if (key.second != target) continue;
    std::string details;
    for (const Cause& cause : causes) {
      for (const Cause::Part& part : cause.parts) {
        if (part.run != &run || part.key() != key) continue;
        details += fmt::format("{} from {}: {}\n{}  {}\n\n", part.count, cause.title(),
                               cause.tally(), part.evidence(), part.replay_line());
      }
    }
    const char* outcome = row.counts.problems() > 0 ? "failure"
                          : row.counts.is_tested()  ? ""
                                                    : "skipped";
    tests.push_back({key.first, row.seconds, outcome, row.counts.text(), details});
  }
  return tests;
}

std::vector<Test> tests_of_whole(const Summary& run) {
  const Verdict verdict = run.verdict();
  // A failure has a test of its own.
  const bool is_open = verdict.status == kNothingTested || !run.shortfall().empty();
  std::vector<Test> tests = {{"the verdict", 0, is_open ? "error" : "", verdict.text}};
  if (!run.header.stale.empty()) {
    tests.push_back({"expectations are current", 0, "failure", "stale expectations",
                     join(run.header.stale, "\n")});
  }
  return tests;
}

}  // namespace

std::string junit_report(const Reported& reported) {
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  const pugi::xml_node suites = document.append_child("testsuites");
  set(suites, "name", "kcts");
  for (const Summary& run : reported.runs) {
    for (const RunTarget& target : run.header.targets) {
      add_suite(suites, run.header.implementation + " on " + run.label(target.target),
                tests_of_target(run, target.target, reported.causes));
    }
    add_suite(suites, run.title(), tests_of_whole(run));
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace kcts
