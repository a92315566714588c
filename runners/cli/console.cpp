#include "runners/cli/console.hpp"

#include <unistd.h>

#include <utility>

#include "cases/families/case_space.hpp"
#include "cases/tensors/given.hpp"
#include "runners/cli/version.hpp"
#include "runners/results/paths.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

std::string sizes_of(const Case& c) {
  std::vector<std::string> sizes;
  for (const Attribute& field : case_space(c.op()).sizes()) {
    const std::string& value = c.word(field.name);
    sizes.push_back(field.name + "=" + (value.size() > 24 ? value.substr(0, 21) + "..." : value));
  }
  return join(sizes, ",");
}

}  // namespace

std::string path_argument(const std::string& path) {
  const std::string shown = without_home(path);
  return shown.starts_with("~/") ? "~/" + shell_quote(shown.substr(2)) : shell_quote(path);
}

std::string describe(const Job& job, const Result& result, const std::string& remark) {
  const std::string where =
      result.on_host ? job.target.text() + " (on the host)" : job.target.label();
  std::string text = fmt::format("{}  {} on {}{}{}\n", heading_of(result.status), job.c.op(), where,
                                 remark.empty() ? "" : "      ", remark);
  if (is_failure(result.status) && !result.saved_for.empty())
    text += "  saved for: " + join(split(result.saved_for, '\n'), "\n    ") + "\n";
  if (!result.reason.empty()) text += "  " + result.reason + "\n";
  text += indented(result.findings) + indented(result.warnings);
  if (result.intermittent) text += "  intermittent: " + result.frequency() + "\n";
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
  if (setup.implementation != WorkerSetup().implementation)
    line += " --impl " + path_argument(setup.implementation);
  for (const std::string& file : setup.arch_files) line += " --arch-file " + path_argument(file);
  for (const std::string& feature : setup.without) line += " --without " + feature;
  if (!setup.kernels.empty()) line += " --kernels " + path_argument(setup.kernels);
  if (setup.timeout != WorkerSetup().timeout) line += fmt::format(" --timeout {}", setup.timeout);
  if (setup.warm_up) line += fmt::format(" --warm-up {}", *setup.warm_up);
  return line;
}

std::string replay_line(const Job& job, const WorkerSetup& setup) {
  return fmt::format("kcts replay {} --target {}{}{}", job.c.text(), shell_quote(job.target.text()),
                     replay_options(setup),
                     job.c.has_tensors() ? tensor_options(path_argument) : "");
}

std::string describe(const Job& job, const Shrunk& shrunk, const Result& result,
                     const WorkerSetup& setup) {
  const Job smallest{job.target, shrunk.smallest};
  const std::string remark =
      shrunk.steps == 0 ? ""
                        : fmt::format("shrunk from {} in {} steps", sizes_of(job.c), shrunk.steps);
  return describe(smallest, result, remark) + "  " + replay_line(smallest, setup) + "\n";
}

Console::Console(const Summary& summary)
    : summary_(summary), is_terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::introduce() {
  print(fmt::format("{}: {}\n", kRelease, summary_.title()));
  for (const RunTarget& t : summary_.header.targets) {
    print_progress(fmt::format("{}: {}{}", t.target, t.device,
                               t.driver == "none" ? "" : ", " + t.arch + ", " + t.driver));
  }
}

void Console::announce(const Job& job, const Result& failure) {
  notices_.push_back(fmt::format("{} on {}: {} in {}", heading_of(failure.status),
                                 job.target.text(), name_of(failure.findings.front().kind),
                                 job.c.text()));
  if (!std::exchange(has_announced_, true)) print_progress(std::exchange(notices_, {}).front());
}

void Console::show_progress(const Job& job) {
  // A short run has its causes at the end soon enough.
  if (std::chrono::steady_clock::now() - start_ > std::chrono::minutes(1)) {
    for (const std::string& notice : std::exchange(notices_, {})) print_progress(notice);
  }
  if (!is_progress_due()) return;
  last_shown_ = std::chrono::steady_clock::now();
  const Counts& counts = summary_.total.counts;
  const std::optional<int64_t>& planned = summary_.header.planned;
  const std::string line = fmt::format("[{}/{}] {} on {}, {} failed", counts.all(),
                                       planned ? std::to_string(*planned) : "?", job.c.op(),
                                       job.target.text(), counts.problems());
  if (!is_terminal_) return print_progress(line);
  erase_progress();
  std::fputs(line.substr(0, 79).c_str(), stderr);  // a line that wraps cannot be erased
  has_progress_line_ = true;
}

void Console::print(const std::string& text) {
  erase_progress();
  fmt::print("{}", text);
  std::fflush(stdout);
}

void Console::print_progress(const std::string& line) {
  erase_progress();
  std::fputs((line + "\n").c_str(), stderr);
}

void Console::erase_progress() {
  if (std::exchange(has_progress_line_, false)) std::fputs("\r\x1b[K", stderr);
}

bool Console::is_progress_due() const {
  using std::chrono::milliseconds;
  const auto waited = std::chrono::steady_clock::now() - last_shown_;
  if (is_terminal_) return !has_progress_line_ || waited > milliseconds(100);
  const auto done = static_cast<int64_t>(summary_.total.counts.all());
  const int64_t planned = summary_.header.planned.value_or(0);
  const bool ends_quarter = planned > 0 && 4 * done / planned > 4 * (done - 1) / planned;
  return ends_quarter || waited > milliseconds(30'000);
}

}  // namespace kcts
