#include "runners/cli/console.hpp"

#include <unistd.h>

#include <algorithm>

#include "runners/results/paths.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

std::string sizes_of(const Case& c) {
  std::vector<std::string> sizes;
  for (const Attribute& field : find_family(c.op()).shape) {
    const std::string& value = c.word(field.name);
    sizes.push_back(field.name + "=" + (value.size() > 24 ? value.substr(0, 21) + "..." : value));
  }
  return join(sizes, ",");
}

/// A path for a shell, which expands a `~` only where it is not quoted.
std::string argument(const std::string& path) {
  const std::string shown = without_home(path);
  return shown.starts_with("~/") ? "~/" + shell_quote(shown.substr(2)) : shell_quote(path);
}

}  // namespace

std::string describe(const Job& job, const Result& result, const std::string& remark) {
  const std::string where =
      result.on_host ? job.target.text() + " (on the host)" : job.target.label();
  std::string text = fmt::format("{}  {} on {}{}{}\n", heading_of(result.status), job.c.op(), where,
                                 remark.empty() ? "" : "      ", remark);
  if (!result.reason.empty()) text += "  " + result.reason + "\n";
  text += indented(result.findings);
  if (result.intermittent) text += "  it did not fail when it was run again\n";
  if (result.sampled)
    text += fmt::format("  sampled: only some blocks ran, and {} elements were judged\n",
                        result.judged);
  if (!result.script.empty()) text += "  without kcts:\n\n" + result.script + "\n";
  if (result.conservative)
    text += "  the bound is conservative: this architecture's accumulator is unknown\n";
  return text;
}

std::string replay_options(const WorkerSetup& setup) {
  std::string line;
  if (setup.implementation != "builtin") line += " --impl " + argument(setup.implementation);
  for (const std::string& file : setup.arch_files) line += " --arch-file " + argument(file);
  if (setup.timeout != WorkerSetup().timeout) line += fmt::format(" --timeout {}", setup.timeout);
  if (setup.warm_up) line += fmt::format(" --warm-up {}", *setup.warm_up);
  return line;
}

std::string replay_line(const Job& job, const WorkerSetup& setup) {
  return fmt::format("kcts replay {} --target {}{}", job.c.text(), shell_quote(job.target.text()),
                     replay_options(setup));
}

std::string describe(const Diagnosis& diagnosis, const Target& target, const WorkerSetup& setup) {
  const Job job{target, diagnosis.smallest};
  const std::string remark = diagnosis.steps == 0
                                 ? ""
                                 : fmt::format("shrunk from {} in {} steps",
                                               sizes_of(diagnosis.original), diagnosis.steps);
  return describe(job, diagnosis.result, remark) + "  " + replay_line(job, setup) + "\n";
}

Console::Console(const Summary& summary, std::map<Summary::Key, size_t> planned)
    : summary_(summary), planned_(std::move(planned)), is_terminal_(isatty(STDOUT_FILENO) != 0) {}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what is on the screen
void Console::print(const std::string& text) {
  fmt::print("{}{}", is_terminal_ ? "\r\x1b[K" : "", text);
  std::fflush(stdout);
}

void Console::print_problems() {
  for (const auto& [id, problem] : summary_.problems) {
    print(fmt::format("\n{}  {} on {}      {} like {}\n{}  {}\n",
                      is_failure(problem.first.result.status) ? "FAIL" : "XPASS", id.first.first,
                      summary_.label(id.first.second), problem.count, problem.first.case_text,
                      problem.evidence(), summary_.replay_line(problem.first)));
  }
}

void Console::show(const Job& job, const Result& result) {
  const Summary::Key key{job.c.op(), job.target.text()};
  const Summary::Row& row = summary_.rows.at(key);
  const bool is_last = planned_[key] == row.counts.all();
  if (result.status == Status::xpass && stale_.insert(result.reason).second)
    print(describe(job, result, job.c.text()));

  const auto now = std::chrono::steady_clock::now();
  const bool due = now - last_shown_ > std::chrono::milliseconds(is_terminal_ ? 100 : 30'000);
  if (!due && (is_terminal_ || !is_last)) return;
  last_shown_ = now;
  const std::optional<int64_t>& planned = summary_.header.planned;
  const std::string where =
      fmt::format("[{}/{}] {} on {}", summary_.total.counts.all(),
                  planned ? std::to_string(*planned) : "?", key.first, key.second);
  print(is_terminal_
            ? fmt::format("{}, {} failed", where, summary_.total.counts.problems()).substr(0, 79)
            : fmt::format("{}: {}\n", where, row.counts.text()));
}

void Console::print_table() {
  size_t op_width = 2;
  size_t target_width = 6;
  for (const auto& [key, row] : summary_.rows) {
    op_width = std::max(op_width, key.first.size());
    target_width = std::max(target_width, summary_.label(key.second).size());
  }
  const auto line = [&](const auto& op, const auto& target, const auto& edges, const auto& bound,
                        const auto& cases) {
    print(fmt::format("{:{}}  {:{}}  {:>7}  {:>5}  {}\n", op, op_width, target, target_width, edges,
                      bound, cases));
  };
  print("\n");
  line("op", "target", "edges", "bound", "cases");
  for (const auto& [key, row] : summary_.rows) {
    line(key.first, summary_.label(key.second), row.edges_text(), row.bound_text(),
         row.counts.text());
  }
  if (summary_.total.conservative)
    print("* a conservative bound: no source gives this architecture's accumulator\n");
  if (summary_.total.counts.sampled() > 0)
    print("Sampled cases ran only some blocks, and claim nothing about the rest.\n");
}

void Console::print_notes() {
  constexpr size_t kMostReasons = 3;
  std::map<std::string, std::set<std::string>> unreached;
  for (const auto& [key, row] : summary_.rows) {
    for (const Edge& edge : row.unreached) unreached[key.first].insert(edge.name);
    for (const Status status : {Status::unsupported, Status::not_modelled}) {
      size_t shown = 0;
      for (const auto& reason : row.reasons_for(status)) {
        if (++shown <= kMostReasons)
          print(fmt::format("{}: {} on {}: {}\n", name_of(status), key.first,
                            summary_.label(key.second), reason.first));
      }
    }
  }
  if (!unreached.empty()) print("\nEdges never reached:\n");
  for (const auto& [op, names] : unreached) {
    std::vector<std::string> shown(names.begin(), names.end());
    const bool list_all = summary_.header.tier != "smoke" && summary_.header.shard == "0/1" &&
                          summary_.shortfall().empty();
    if (!list_all && shown.size() > 4) {
      shown.resize(4);
      shown.back() = fmt::format("and {} more", names.size() - 3);
    }
    print(fmt::format("  {}: {}\n", op, join(shown, "; ")));
  }
  for (const std::string& entry : summary_.header.stale) print("\nSTALE  " + entry + "\n");
}

void Console::conclude(std::optional<double> seconds) {
  print_table();
  print_notes();
  std::vector<std::string> labels;
  for (const RunTarget& target : summary_.header.targets)
    labels.push_back(summary_.label(target.target));
  print(fmt::format(
      "\n{}; in {:.1f} s on {}\n", summary_.verdict().text,
      seconds.value_or(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count()),
      join(labels, ", ")));
}

}  // namespace kcts
