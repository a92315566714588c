#include "runners/supervisor/console.hpp"

#include <unistd.h>

#include <algorithm>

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

}  // namespace

std::string describe(const Job& job, const Result& result, const std::string& remark) {
  std::string status(name_of(result.status));
  std::transform(status.begin(), status.end(), status.begin(), ::toupper);
  std::string text = fmt::format("{}  {} on {}{}{}\n", status, job.c.op(), job.target.label(),
                                 remark.empty() ? "" : "      ", remark);
  if (!result.reason.empty()) text += "  " + result.reason + "\n";
  text += indented(result.findings);
  if (result.sampled)
    text += fmt::format("  sampled: only some blocks ran, and {} elements were judged\n",
                        result.judged);
  if (!result.script.empty()) text += "  without kcts:\n\n" + result.script + "\n";
  if (result.conservative)
    text += "  the bound is conservative: this architecture's accumulator is unknown\n";
  return text;
}

std::string replay_line(const Job& job, const WorkerSetup& setup) {
  std::string line =
      fmt::format("kcts replay {} --target {}", job.c.text(), shell_quote(job.target.text()));
  if (setup.implementation != "builtin") line += " --impl " + shell_quote(setup.implementation);
  for (const std::string& file : setup.arch_files) line += " --arch-file " + shell_quote(file);
  if (setup.timeout != WorkerSetup().timeout) line += fmt::format(" --timeout {}", setup.timeout);
  return line;
}

std::string describe(const Diagnosis& diagnosis, const Target& target, const WorkerSetup& setup) {
  const Job job{target, diagnosis.smallest};
  const std::string remark = diagnosis.steps == 0
                                 ? ""
                                 : fmt::format("shrunk from {} in {} steps",
                                               sizes_of(diagnosis.original), diagnosis.steps);
  return describe(job, diagnosis.result, remark) + "  " + replay_line(job, setup) + "\n";
}

std::string Console::Row::counts_text() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(fmt::format("{} {}", counts[i], kStatusNames[i]));
  }
  return (parts.empty() ? "none run" : join(parts, ", ")) +
         (sampled > 0 ? fmt::format(" ({} sampled)", sampled) : "");
}

Console::Console(const std::vector<Job>& jobs) : is_terminal_(isatty(STDOUT_FILENO) != 0) {
  total_.planned = jobs.size();
  for (const Job& job : jobs) {
    Row& row = rows_[{job.c.op(), job.target.label()}];
    if (row.planned++ > 0) continue;
    row.unreached = all_edges(job.c.op());
    row.edges = row.unreached.size();
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what is on the screen
void Console::print(const std::string& text) {
  fmt::print("{}{}", is_terminal_ ? "\r\x1b[K" : "", text);
  std::fflush(stdout);
}

void Console::record(const Job& job, const Result& result) {
  Row& row = rows_.at({job.c.op(), job.target.label()});
  for (Row* tally : {&row, &total_}) {
    ++tally->done;
    ++tally->counts.at(static_cast<size_t>(result.status));
    tally->sampled += result.sampled ? 1 : 0;
    tally->conservative |= result.conservative;
    tally->bound_share = std::max(tally->bound_share, result.bound_share);
  }
  failures_ += is_failure(result.status) ? 1 : 0;
  if (result.status == Status::unsupported && row.reasons.size() < 3)
    row.reasons.insert(result.reason);
  if (result.status == Status::xpass && row.counts.at(static_cast<size_t>(Status::xpass)) == 1) {
    print(describe(job, result, job.c.text()));
  }
  if (is_evidence(result.status)) {
    // A case with no output elements passes for anything that merely returns.
    if (result.status != Status::pass || result.judged > 0 || result.sampled)
      tested_targets_.insert(job.target.text());
    std::erase_if(row.unreached, [&](const Edge& edge) { return edge.reached_by(job.c); });
  }

  const auto now = std::chrono::steady_clock::now();
  const bool due = now - last_shown_ > std::chrono::milliseconds(is_terminal_ ? 100 : 30'000);
  if (!due && (is_terminal_ || row.done < row.planned)) return;
  last_shown_ = now;
  const std::string where =
      fmt::format("[{}/{}] {} on {}", total_.done, total_.planned, job.c.op(), job.target.text());
  print(is_terminal_ ? fmt::format("{}, {} failed", where, failures_).substr(0, 79)
                     : fmt::format("{}: {}\n", where, row.counts_text()));
}

void Console::print_table() {
  size_t op_width = 2;
  size_t target_width = 6;
  for (const auto& [key, row] : rows_) {
    op_width = std::max(op_width, key.first.size());
    target_width = std::max(target_width, key.second.size());
  }
  const auto line = [&](const auto& op, const auto& target, const auto& edges, const auto& bound,
                        const auto& cases) {
    print(fmt::format("{:{}}  {:{}}  {:>7}  {:>5}  {}\n", op, op_width, target, target_width, edges,
                      bound, cases));
  };
  print("\n");
  line("op", "target", "edges", "bound", "cases");
  for (const auto& [key, row] : rows_) {
    const std::string bound =
        row.bound_share > 0 ? fmt::format("{:.0f}%", std::ceil(100 * row.bound_share)) : "-";
    line(key.first, key.second, fmt::format("{}/{}", row.edges - row.unreached.size(), row.edges),
         bound + (row.conservative ? "*" : ""), row.counts_text());
  }
  if (total_.conservative)
    print("* a conservative bound: no source gives this architecture's accumulator\n");
  if (total_.sampled > 0)
    print("Sampled cases ran only some blocks, and claim nothing about the rest.\n");
}

void Console::print_notes(bool list_all_edges) {
  std::map<std::string, std::set<std::string>> unreached;
  for (const auto& [key, row] : rows_) {
    for (const Edge& edge : row.unreached) unreached[key.first].insert(edge.name);
    for (const std::string& reason : row.reasons) {
      print(fmt::format("unsupported: {} on {}: {}\n", key.first, key.second, reason));
    }
  }
  if (!unreached.empty()) print("\nEdges never reached:\n");
  for (const auto& [op, names] : unreached) {
    std::vector<std::string> shown(names.begin(), names.end());
    if (!list_all_edges && shown.size() > 4) {
      shown.resize(4);
      shown.back() = fmt::format("and {} more", names.size() - 3);
    }
    print(fmt::format("  {}: {}\n", op, join(shown, "; ")));
  }
}

ExitStatus Console::conclude(const std::vector<Target>& targets, bool list_all_edges) {
  print_table();
  print_notes(list_all_edges);
  std::vector<std::string> labels;
  std::vector<std::string> untested;
  for (const Target& target : targets) {
    labels.push_back(target.label());
    if (!tested_targets_.contains(target.text())) untested.push_back(target.text());
  }
  const ExitStatus status = failures_ > 0      ? kDoesNotConform
                            : untested.empty() ? kConforms
                                               : kNothingTested;
  const std::string verdict = status == kNothingTested
                                  ? "NOTHING WAS TESTED on " + join(untested, ", ")
                              : status == kConforms ? "PASS"
                                                    : "FAIL";
  print(
      fmt::format("\n{}: {} in {:.1f} s on {}\n", verdict, total_.counts_text(),
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(),
                  join(labels, ", ")));
  return status;
}

}  // namespace kcts
